/* Condition variables and barriers. */
#include "adapters/pthread/locks.h"

/* Here glibc also has an older kind of condition variable. Ours have the version of the newer, and
 * not as the default, so the loader takes all other calls straight to libc. */
#ifdef __x86_64__
#define NEWER(name) newer_##name
#define DECLARE(name)                                                                              \
    __asm__(".symver newer_" #name ", " #name "@GLIBC_2.3.2");                                     \
    EXPORTED __typeof__(name) newer_##name
#else
#define NEWER(name) name
#define DECLARE(name) EXPORTED __typeof__(name) name
#endif

DECLARE(pthread_cond_wait);
DECLARE(pthread_cond_timedwait);
DECLARE(pthread_cond_signal);
DECLARE(pthread_cond_broadcast);

/* The wait unlocks the mutex inside libc. */
static void record_unlock(const pthread_mutex_t *mutex)
{
    if (mutex_is_awaited(mutex))
        record_wake(record_time(), WAKE_UNLOCK, mutex);
}

int NEWER(pthread_cond_wait)(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    record_unlock(mutex);
    RETURN_AFTER_WAIT(THREADS_CONDITION, condition, 0, CALLER,
                      NEXT(pthread_cond_wait)(condition, mutex));
}

int NEWER(pthread_cond_timedwait)(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                  const struct timespec *until)
{
    record_unlock(mutex);
    RETURN_AFTER_WAIT(THREADS_CONDITION, condition, 0, CALLER,
                      NEXT(pthread_cond_timedwait)(condition, mutex, until));
}

EXPORTED int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *mutex,
                                    clockid_t clock, const struct timespec *until)
{
    record_unlock(mutex);
    RETURN_AFTER_WAIT(THREADS_CONDITION, condition, 0, CALLER,
                      NEXT(pthread_cond_clockwait)(condition, mutex, clock, until));
}

int NEWER(pthread_cond_signal)(pthread_cond_t *condition)
{
    if (!may_have_waiters(THREADS_CONDITION, condition))
        return NEXT(pthread_cond_signal)(condition);
    RETURN_AFTER_WAKE(WAKE_SIGNAL, condition, NEXT(pthread_cond_signal)(condition));
}

int NEWER(pthread_cond_broadcast)(pthread_cond_t *condition)
{
    if (!may_have_waiters(THREADS_CONDITION, condition))
        return NEXT(pthread_cond_broadcast)(condition);
    RETURN_AFTER_WAKE(WAKE_BROADCAST, condition, NEXT(pthread_cond_broadcast)(condition));
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    RETURN_AFTER_WAIT(THREADS_BARRIER, barrier, 0, CALLER, NEXT(pthread_barrier_wait)(barrier));
}
