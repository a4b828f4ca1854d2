#include "counters/lock.h"

#include "base/clock.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static struct saved_interruptions saved_over_fork; /* used only with the lock held */
unsigned counters_forks;

static void before_fork(void)
{
    struct saved_interruptions saved = counters_lock();

    saved_over_fork = saved;
}

static void after_fork(void)
{
    struct saved_interruptions saved = saved_over_fork;

    counters_unlock(&saved);
}

static void after_fork_in_child(void)
{
    changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER; /* its waiter is gone */
    counters_forks++;
    after_fork();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork_in_child);
}

struct saved_interruptions counters_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct saved_interruptions saved = interruptions_block();

    pthread_once(&once, watch_forks);
    pthread_mutex_lock(&mutex);
    return saved;
}

void counters_unlock(const struct saved_interruptions *saved)
{
    pthread_mutex_unlock(&mutex);
    interruptions_restore(saved);
}

void counters_wait(uint64_t until_ns)
{
    struct timespec until = clock_timespec(until_ns);

    if (until_ns)
        pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &until);
    else
        pthread_cond_wait(&changed, &mutex);
}

void counters_wake(void)
{
    pthread_cond_broadcast(&changed);
}
