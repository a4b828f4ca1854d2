/* host CASE: a program that reading counters must not disturb. It exits with 0 if so. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <tare.h>
#include <unistd.h>

static void pair(void)
{
    TARE_BEGIN("pair");
    TARE_END("pair");
}

static bool keeps_errno(void)
{
    errno = EDOM;
    pair();
    closefrom(3);
    errno = EDOM;
    pair();
    return errno == EDOM;
}

static void *probe_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    pair();
    pair();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return unused;
}

static bool is_not_cancelled(void)
{
    pthread_t thread;
    void *result = PTHREAD_CANCELED;

    pthread_create(&thread, NULL, probe_while_cancelled, NULL);
    pthread_join(thread, &result);
    return !result;
}

/* Every number that tare had is now a pipe with data in it. */
static bool keeps_its_data(void)
{
    char text[64] = "";
    int ends[2];

    TARE_BEGIN("around");
    closefrom(3);
    if (pipe2(ends, O_NONBLOCK) || write(ends[1], "the program's own data", 22) != 22)
        return false;
    for (int fd = 5; fd < 600; fd++)
        dup2(ends[0], fd);
    TARE_END("around");
    TARE_BEGIN("after");
    TARE_END("after");
    return read(599, text, sizeof text) == 22 && fcntl(512, F_GETFD) == 0;
}

static bool switches_perf_off(void)
{
    pair();
    prctl(PR_TASK_PERF_EVENTS_DISABLE);
    TARE_BEGIN("off");
    TARE_END("off");
    return true;
}

static int count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int count = 0;

    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void *run_pair(void *unused)
{
    pair();
    return unused;
}

static bool leaks_no_descriptor(void)
{
    pthread_t thread;

    pair();
    int before = count_descriptors();
    for (int i = 0; i < 100; i++) {
        pthread_create(&thread, NULL, run_pair, NULL);
        pthread_join(thread, NULL);
    }
    return count_descriptors() < before + 10; /* a sampler may have a file open for a moment */
}

static sigjmp_buf back;
static volatile sig_atomic_t signals;

static void on_alarm(int unused)
{
    (void)unused;
    TARE_BEGIN("handler");
    TARE_END("handler");
    if (++signals % 100 == 0)
        siglongjmp(back, 1);
}

static bool survives_signals(void)
{
    pair();
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    if (!sigsetjmp(back, 1))
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 1000) {
        TARE_BEGIN("outer");
        pair();
        TARE_END("outer");
    }
    return signal(SIGALRM, SIG_IGN) != SIG_ERR;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*passes)(void);
    } cases[] = {{"errno", keeps_errno},           {"cancel", is_not_cancelled},
                 {"descriptors", keeps_its_data},  {"prctl", switches_perf_off},
                 {"threads", leaks_no_descriptor}, {"signals", survives_signals}};

    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (strcmp(argv[1], cases[i].name) == 0)
            return !cases[i].passes();
    return 2;
}
