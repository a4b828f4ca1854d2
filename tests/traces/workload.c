/* workload MODE [COUNT]: programs whose events are known. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tare.h>
#include <unistd.h>

static void pairs(long count)
{
    for (long i = 0; i < count; i++) {
        TARE_SCOPE("pair");
    }
}

static void *finish_jobs(void *unused)
{
    pthread_setname_np(pthread_self(), "help\"er");
    for (int job = 0; job < 10; job++) {
        TARE_SCOPE("finish");
        usleep(200);
        TARE_SPAN_END("job", job);
    }
    return unused;
}

/* 143 regions, 10 spans, 10 marks and 10 values. */
static void mixed(void)
{
    static const char *const odd_names[] = {
        "q\"b\\n\nc\x01x\xff,;#", "=1+1",
        "</script><!--<script><img src=x onerror=document.title=1>"};
    pthread_t helper;

    for (int job = 0; job < 10; job++) {
        TARE_SCOPE("step");
        TARE_SPAN_BEGIN("job", job);
        TARE_MARK("queued");
        TARE_VALUE("depth", job + 0.5);
        pairs(12);
        usleep(300);
    }
    pthread_create(&helper, NULL, finish_jobs, NULL);
    for (int i = 0; i < 3; i++) {
        tare_begin(tare_region(odd_names[i]));
        usleep(500);
        tare_end(tare_region(odd_names[i]));
    }
    pthread_join(helper, NULL);
}

/* Each line of input is a region's name. */
static void obey(void)
{
    char line[64];

    TARE_BEGIN("session");
    while (fgets(line, sizeof line, stdin)) {
        tare_begin(tare_region(strtok(line, "\n")));
        tare_end(tare_region(line));
        puts("done");
        fflush(stdout);
    }
    TARE_END("session");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    if (!strcmp(mode, "mixed")) {
        mixed();
    } else if (!strcmp(mode, "obey")) {
        obey();
    } else if (!strcmp(mode, "lone")) {
        TARE_SPAN_END("job", 77);
    } else {
        TARE_BEGIN("open");
        pairs(argc > 2 ? strtol(argv[2], NULL, 10) : 1000);
        if (!strcmp(mode, "kill"))
            raise(SIGKILL);
        if (!strcmp(mode, "crash"))
            raise(SIGSEGV);
        if (!strcmp(mode, "_exit"))
            _exit(0);
        if (!strcmp(mode, "exec"))
            execl(argv[0], argv[0], "pairs", "0", NULL);
        TARE_END("open");
    }
    return 0;
}
