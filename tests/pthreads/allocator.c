/* A malloc with two mutexes, which registers its fork handlers before libtare's constructor has
 * run. The program forks while a thread holds the first and waits for the second. */
#include <sys/wait.h>

#include "sleepers.h"

void *__libc_malloc(size_t size); /* NOLINT(bugprone-reserved-identifier) */

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER, inner = PTHREAD_MUTEX_INITIALIZER;
static _Atomic long calls;
static _Atomic int is_forking;

void *malloc(size_t size)
{
    pthread_mutex_lock(&inner);
    calls++;
    pthread_mutex_unlock(&inner);
    return __libc_malloc(size);
}

static void before_fork(void)
{
    is_forking = 1;
    pthread_mutex_lock(&outer);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&outer);
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

static void *hold_across_fork(void *is_holding)
{
    pthread_mutex_lock(&outer);
    pthread_mutex_lock(&inner);
    *(_Atomic int *)is_holding = 1;
    while (!is_forking)
        sched_yield();
    CHECK(pthread_mutex_timedlock(&inner, &(struct timespec){0}) != 0);
    pthread_mutex_unlock(&inner);
    pthread_mutex_unlock(&outer);
    return NULL;
}

long fork_during_wait(void)
{
    _Atomic int is_holding = 0;
    pthread_t thread;
    int status;

    CHECK(pthread_create(&thread, NULL, hold_across_fork, &is_holding) == 0);
    while (!is_holding)
        sched_yield();
    if (!fork())
        _exit(0);
    CHECK(wait(&status) > 0 && status == 0 && pthread_join(thread, NULL) == 0);
    return calls;
}
