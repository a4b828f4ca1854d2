/* The wrappers for condition variables and barriers. */
#include "adapters/pthread/locks.h"

/* On x86-64, glibc also has an older kind of condition variable. Our wrappers have the symbol
 * version of the newer, and not as the default, so the loader takes all other calls straight to
 * libc. */
#ifdef __x86_64__
#define NEWER_VERSION(name) newer_##name
#define DECLARE(name)                                                                              \
    __asm__(".symver newer_" #name ", " #name "@GLIBC_2.3.2");                                     \
    EXPORTED __typeof__(name) newer_##name
#else
#define NEWER_VERSION(name) name
#define DECLARE(name) EXPORTED __typeof__(name) name
#endif

DECLARE(pthread_cond_wait);
DECLARE(pthread_cond_timedwait);
DECLARE(pthread_cond_signal);
DECLARE(pthread_cond_broadcast);

/* A wait unlocks its mutex inside libc, where our wrapper of the unlock does not see it. */
static void record_unlock(const pthread_mutex_t *mutex)
{
    if (mutex_is_awaited(mutex))
        record_wake(time_for_record(), WAKE_UNLOCK, mutex);
}

int NEWER_VERSION(pthread_cond_wait)(pthread_cond_t *condition, pthread_mutex_t *mutex)
{
    record_unlock(mutex);
    RETURN_AFTER_WAIT(THREADS_CONDITION, condition, 0, CALLER,
                      NEXT(pthread_cond_wait)(condition, mutex));
}

int NEWER_VERSION(pthread_cond_timedwait)(pthread_cond_t *condition, pthread_mutex_t *mutex,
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

int NEWER_VERSION(pthread_cond_signal)(pthread_cond_t *condition)
{
    if (!may_have_waiters(THREADS_CONDITION, condition))
        return NEXT(pthread_cond_signal)(condition);
    RETURN_AFTER_WAKE(WAKE_SIGNAL, condition, NEXT(pthread_cond_signal)(condition));
}

int NEWER_VERSION(pthread_cond_broadcast)(pthread_cond_t *condition)
{
    if (!may_have_waiters(THREADS_CONDITION, condition))
        return NEXT(pthread_cond_broadcast)(condition);
    RETURN_AFTER_WAKE(WAKE_BROADCAST, condition, NEXT(pthread_cond_broadcast)(condition));
}

EXPORTED int pthread_barrier_wait(pthread_barrier_t *barrier)
{
    RETURN_AFTER_WAIT(THREADS_BARRIER, barrier, 0, CALLER, NEXT(pthread_barrier_wait)(barrier));
}
