/* What wrapping adds to a free lock, to a wait and to a thread. Run it under tare record. */
#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <pthread.h>

#include "support/bench.h"

enum {
    REPEATS = 10000,
    WAITS = 2000,
    THREADS = 20
};

#define FROM(library, function) ((__typeof__(function) *)dlsym(library, #function))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static double free_lock(void *library)
{
    __auto_type lock = FROM(library, pthread_mutex_lock);
    __auto_type unlock = FROM(library, pthread_mutex_unlock);
    double start = bench_now();

    for (int i = 0; i < REPEATS; i++) {
        lock(&mutex);
        unlock(&mutex);
    }
    return (bench_now() - start) / REPEATS;
}

/* A time before 1970 has passed with no system call. */
static double expired_wait(void *library)
{
    __auto_type lock = FROM(library, pthread_mutex_timedlock);

    pthread_mutex_lock(&mutex);
    double start = bench_now();
    for (int i = 0; i < WAITS; i++)
        lock(&mutex, &(struct timespec){-1, 0});
    double each = (bench_now() - start) / WAITS;
    pthread_mutex_unlock(&mutex);
    return each;
}

static void *leave(void *result)
{
    return result;
}

static double empty_thread(void *library)
{
    __auto_type create = FROM(library, pthread_create);
    __auto_type join = FROM(library, pthread_join);
    double start = bench_now();
    pthread_t thread;

    for (int i = 0; i < THREADS; i++)
        if (create(&thread, NULL, leave, NULL) == 0)
            join(thread, NULL);
    return (bench_now() - start) / THREADS;
}

/* Returns the ns that wrapping adds. */
static double compare(const char *title, double (*run)(void *))
{
    struct contender contenders[] = {{.name = "libc alone (the floor)",
                                      .run = run,
                                      .argument = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD)},
                                     {.name = "traced", .run = run, .argument = RTLD_DEFAULT}};

    bench_run(title, "ns", contenders, 2, 301);
    return bench_median(&contenders[1]) - bench_median(&contenders[0]);
}

int main(void)
{
    bench_at_most("ns that wrapping adds",
                  compare("A free mutex, locked and unlocked, with one thread", free_lock), 5);
    compare("A thread, created and joined", empty_thread);
    bench_at_most("ns that wrapping adds",
                  compare("A free mutex, locked and unlocked, with several threads", free_lock), 5);
    compare("A wait for a mutex that times out at once", expired_wait);
    return bench_status();
}
