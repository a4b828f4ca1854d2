/* The wrappers that create and join threads. libtare itself records a thread's end. */
#include <errno.h>
#include <sys/mman.h>

#include "adapters/pthread/locks.h"
#include "base/table.h"
#include "timing/adapter.h"

/* What a new thread needs to start. It is not from malloc, which may be the caller. */
struct pending_thread {
    _Atomic uint64_t number; /* that joins its creation to its start; 0 while the entry is free */
    void *(*routine)(void *);
    void *argument;
};

enum {
    PENDING_MAX = 1 << 16 /* threads that have been created, and have yet to run */
};

static struct pending_thread *table_of_pending(void)
{
    static struct pending_thread *_Atomic pending_threads;
    int saved_errno = errno;

    if (!pending_threads) {
        struct pending_thread *table = table_map(PENDING_MAX * sizeof *table);
        if (table && !atomic_compare_exchange_strong(&pending_threads,
                                                     &(struct pending_thread *){NULL}, table))
            munmap(table, PENDING_MAX * sizeof *table);
    }
    errno = saved_errno;
    return pending_threads;
}

static struct pending_thread *take_pending(uint64_t number)
{
    struct pending_thread *table = table_of_pending();

    for (size_t i = 0; table && i < PENDING_MAX; i++)
        if (!table[i].number &&
            atomic_compare_exchange_strong(&table[i].number, &(uint64_t){0}, number))
            return &table[i];
    return NULL;
}

static __attribute__((noinline)) void record_start(uint64_t number)
{
    struct threads_start record = {number, (uintptr_t)pthread_self()};
    uint64_t now = tare_is_traced() ? time_for_record() : 0;

    if (now)
        tare_emit(KIND_PTHREAD, now, THREADS_START, 0, &record, sizeof record);
}

/* It ends in a tail call, so the thread's stack is as it would be without us. */
static void *run_thread(void *given)
{
    struct pending_thread *pending = given;
    void *(*routine)(void *) = pending->routine;
    void *argument = pending->argument;

    record_start(atomic_exchange(&pending->number, 0));
    return routine(argument);
}

static __attribute__((noinline)) int create_traced(pthread_t *thread,
                                                   const pthread_attr_t *attributes,
                                                   void *(*routine)(void *), void *argument)
{
    uint64_t number = tare_unique_number();
    struct pending_thread *pending = take_pending(number);

    if (!pending)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    pending->routine = routine;
    pending->argument = argument;
    uint64_t ticks = time_for_record();
    int result = NEXT(pthread_create)(thread, attributes, run_thread, pending);
    if (result != 0)
        pending->number = 0;
    else if (ticks)
        tare_emit(KIND_PTHREAD, ticks, THREADS_CREATE, 0, &number, sizeof number);
    return result;
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                            void *(*routine)(void *), void *argument)
{
    locks_expect_threads();
    log_sanitizer();
    if (place_of_call(CALLER))
        return create_traced(thread, attributes, routine, argument);
    return NEXT(pthread_create)(thread, attributes, routine, argument);
}

EXPORTED int pthread_join(pthread_t thread, void **result)
{
    RETURN_AFTER_WAIT(THREADS_JOIN, thread, 0, CALLER, NEXT(pthread_join)(thread, result));
}

EXPORTED int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *until)
{
    RETURN_AFTER_WAIT(THREADS_JOIN, thread, 0, CALLER,
                      NEXT(pthread_timedjoin_np)(thread, result, until));
}

#if __GLIBC_PREREQ(2, 31)
EXPORTED int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                  const struct timespec *until)
{
    RETURN_AFTER_WAIT(THREADS_JOIN, thread, 0, CALLER,
                      NEXT(pthread_clockjoin_np)(thread, result, clock, until));
}
#endif
