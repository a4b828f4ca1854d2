#include "adapters/pthread/locks.h"

#include <errno.h>

enum {
    UNTRIED = -1,                /* in place of the result of a try */
    NANOSECONDS_MAX = 999999999, /* of a valid timespec */
    ROBUST_OR_PRIORITY = 0x70    /* bits of a mutex's kind, which are part of glibc's ABI */
};

/* Whether a wrapper tries the lock, or only looks at its holder. Trying misses no wait, where
 * looking misses one that starts just after the look. But another tool would see the try, and with
 * one thread glibc's lock is cheaper than its try. */
static atomic_bool tries_first;

void locks_expect_threads(void)
{
    if (!tries_first && next_locks_are_libcs())
        tries_first = true;
}

HOT bool may_try(void)
{
    return atomic_load_explicit(&tries_first, memory_order_relaxed);
}

HOT int holder_of(const pthread_mutex_t *mutex)
{
    return __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
}

/* A try of a robust mutex or of one with a priority has other effects than a lock. */
HOT bool is_plain(const pthread_mutex_t *mutex)
{
    return !(__atomic_load_n(&mutex->__data.__kind, __ATOMIC_RELAXED) & ROBUST_OR_PRIORITY);
}

/* gettid is a system call, and a recursive mutex is often taken by its holder. A thread's CPU clock
 * is named after its tid, and costs none. */
static int own_tid(void)
{
    enum {
        CLOCK_TYPE_BITS = 3
    };
    clockid_t clock;

    if (pthread_getcpuclockid(pthread_self(), &clock) != 0)
        return 0;
    return ~(clock >> CLOCK_TYPE_BITS);
}

/* EBUSY if the caller will have to wait, UNTRIED if it has yet to take the mutex but will not wait,
 * or else the result of taking it. */
HOT int try_mutex(pthread_mutex_t *mutex)
{
    if (may_try() && MOSTLY(is_plain(mutex)))
        return NEXT(pthread_mutex_trylock)(mutex);
    return RARELY(holder_of(mutex)) && holder_of(mutex) != own_tid() ? EBUSY : UNTRIED;
}

HOT int try_reading(pthread_rwlock_t *lock)
{
    return may_try() ? NEXT(pthread_rwlock_tryrdlock)(lock) : UNTRIED;
}

HOT int try_writing(pthread_rwlock_t *lock)
{
    return may_try() ? NEXT(pthread_rwlock_trywrlock)(lock) : UNTRIED;
}

HOT int writer_of(const pthread_rwlock_t *lock)
{
    return __atomic_load_n(&lock->__data.__cur_writer, __ATOMIC_RELAXED);
}

/* A call with an invalid deadline may have to fail although the lock is free, so it is not
 * tried. */
static bool is_valid(clockid_t clock, const struct timespec *until)
{
    const struct timespec *volatile given = until; /* glibc accepts NULL, and declares otherwise */

    return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && given &&
           (unsigned long)until->tv_nsec <= NANOSECONDS_MAX;
}

#define LIST(...) __VA_ARGS__

/* NOLINTBEGIN(bugprone-macro-parentheses): the lists come with theirs */
/* Defines the wrapper of `name`. `try` is an expression with a result as that of try_mutex, and
 * `holder` a function that gives the tid of the lock's holder. The wait is a function of its own,
 * so that a free lock does not pay for its frame. */
#define DEFINE_LOCK(name, construct, try, holder, parameters, arguments)                           \
    static __attribute__((noinline)) int wait_in_##name(LIST parameters, uintptr_t caller)         \
    {                                                                                              \
        RETURN_AFTER_WAIT(construct, lock, holder(lock), caller, NEXT(name) arguments);            \
    }                                                                                              \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        int result = try;                                                                          \
        if (result == UNTRIED)                                                                     \
            return NEXT(name) arguments;                                                           \
        if (RARELY(result == EBUSY))                                                               \
            return wait_in_##name(LIST arguments, CALLER);                                         \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* The three forms of one lock: with no deadline, with one, and with one on a given clock. */
#define DEFINE_LOCKS(plain, timed, clocked, type, construct, try, holder)                          \
    DEFINE_LOCK(plain, construct, try(lock), holder, (type lock), (lock))                          \
    DEFINE_LOCK(timed, construct, is_valid(CLOCK_REALTIME, until) ? try(lock) : UNTRIED, holder,   \
                (type lock, const struct timespec *until), (lock, until))                          \
    DEFINE_LOCK(clocked, construct, is_valid(clock, until) ? try(lock) : UNTRIED, holder,          \
                (type lock, clockid_t clock, const struct timespec *until), (lock, clock, until))

DEFINE_LOCKS(pthread_mutex_lock, pthread_mutex_timedlock, pthread_mutex_clocklock,
             pthread_mutex_t *, THREADS_MUTEX, try_mutex, holder_of)
DEFINE_LOCKS(pthread_rwlock_rdlock, pthread_rwlock_timedrdlock, pthread_rwlock_clockrdlock,
             pthread_rwlock_t *, THREADS_RWLOCK, try_reading, writer_of)
DEFINE_LOCKS(pthread_rwlock_wrlock, pthread_rwlock_timedwrlock, pthread_rwlock_clockwrlock,
             pthread_rwlock_t *, THREADS_RWLOCK, try_writing, writer_of)

static __attribute__((noinline)) int unlock_awaited_mutex(pthread_mutex_t *mutex)
{
    RETURN_AFTER_WAKE(WAKE_UNLOCK, mutex, NEXT(pthread_mutex_unlock)(mutex));
}

EXPORTED int pthread_mutex_unlock(pthread_mutex_t *mutex)
{
    if (mutex_is_awaited(mutex))
        return unlock_awaited_mutex(mutex);
    return NEXT(pthread_mutex_unlock)(mutex);
}

EXPORTED int pthread_rwlock_unlock(pthread_rwlock_t *lock)
{
    if (MOSTLY(!may_have_waiters(THREADS_RWLOCK, lock)))
        return NEXT(pthread_rwlock_unlock)(lock);
    RETURN_AFTER_WAKE(WAKE_UNLOCK, lock, NEXT(pthread_rwlock_unlock)(lock));
}
