/* Mutexes and read-write locks. A call is recorded only if it finds the lock taken. */
#pragma once

#include "adapters/pthread/waits.h"

/* Before the process gets another thread. */
void locks_expect_threads(void);

/* Whether unlocking it now may end a recorded wait. glibc's word is 1 where nobody sleeps on it.
 * That is asked last, since a load right after the lock's atomic instruction takes 4 ns. */
HOT bool mutex_is_awaited(const pthread_mutex_t *mutex)
{
    return RARELY(may_have_waiters(THREADS_MUTEX, mutex)) && mutex->__data.__count <= 1 &&
           (unsigned)__atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) > 1;
}
