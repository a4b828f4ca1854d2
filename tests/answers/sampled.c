/* sampled MODE: a program whose hot code is known. Its work is counted in CPU time. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

#include "answers/work.h"

static void compute(double (*work)(double), double ms)
{
    double end = seconds(CLOCK_THREAD_CPUTIME_ID) + ms / 1e3;

    while (seconds(CLOCK_THREAD_CPUTIME_ID) < end)
        work(2);
}

/* It never meets a probe, and takes no signal of its own. */
static void *run_thread(void *unused)
{
    compute(planted_work, 200);
    return unused;
}

static void regions(void)
{
    pthread_t thread;
    sigset_t all, before;

    compute(usual_work, 100);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    TARE_BEGIN("outer");
    TARE_BEGIN("inner");
    compute(planted_work, 300);
    TARE_END("inner");
    compute(usual_work, 200);
    usleep(100000);
    TARE_END("outer");
    pthread_join(thread, NULL);
}

/* The second library takes the addresses of the first. */
static void libraries(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(i ? "./second.so" : "./first.so", RTLD_NOW);
        compute((double (*)(double))dlsym(library, "library_work"), 200);
        dlclose(library);
    }
}

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    signals += number == SIGURG;
}

int main(int argc, char **argv)
{
    if (argc < 2 || strcmp(argv[1], "regions") == 0) {
        regions();
    } else if (strcmp(argv[1], "libraries") == 0) {
        libraries();
    } else if (strcmp(argv[1], "short") == 0) {
        compute(usual_work, 20);
    } else if (strcmp(argv[1], "urgent") == 0) {
        sighandler_t before = signal(SIGURG, count_signal);
        compute(usual_work, 50);
        printf("%d\n", signals + (before != SIG_DFL));
    } else if (strcmp(argv[1], "family") == 0) {
        TARE_BEGIN("before");
        if (!fork()) {
            compute(planted_work, 200);
            _exit(0);
        }
        wait(NULL);
        compute(usual_work, 200);
        execl(argv[0], argv[0], "last", NULL);
    } else if (strcmp(argv[1], "last") == 0) {
        TARE_BEGIN("after");
        compute(usual_work, 100);
        raise(SIGKILL);
    } else {
        TARE_BEGIN("endless");
        compute(usual_work, 1e5);
    }
    return 0;
}
