/* The wrappers for mutexes and read-write locks. A call is recorded only if it finds the lock
 * taken.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, wherever it may call the function that is wrapped. */
#pragma once

#include "adapters/pthread/waits.h"

/* To be called before the process gets another thread. */
void locks_expect_threads(void);

/* Whether unlocking it now may end a recorded wait. A recursive mutex stays locked while its count
 * is above 1, and glibc's lock word is 1 where nobody sleeps on it. That word is read last, since a
 * load right after the lock's atomic instruction takes 4 ns. */
HOT bool mutex_is_awaited(const pthread_mutex_t *mutex)
{
    return RARELY(may_have_waiters(THREADS_MUTEX, mutex)) && mutex->__data.__count <= 1 &&
           (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) > 1;
}
