/* The creation of threads, and joins. libtare itself records a thread's end. */
#include <errno.h>
#include <sys/mman.h>

#include "adapters/pthread/locks.h"
#include "base/table.h"
#include "timing/adapter.h"

/* What a new thread needs to start. It is not from malloc, which may be the caller. */
struct start {
    _Atomic uint64_t number; /* 0 while it is free */
    void *(*routine)(void *);
    void *argument;
};

enum {
    STARTS_MAX = 1 << 16 /* threads that have been created, and have yet to run */
};

static struct start *table_of_starts(void)
{
    static struct start *_Atomic starts;
    int saved_errno = errno;

    if (!starts) {
        struct start *table = table_map(STARTS_MAX * sizeof *table);
        if (table && !atomic_compare_exchange_strong(&starts, &(struct start *){NULL}, table))
            munmap(table, STARTS_MAX * sizeof *table);
    }
    errno = saved_errno;
    return starts;
}

static struct start *take_start(uint64_t number)
{
    struct start *starts = table_of_starts();

    for (size_t i = 0; starts && i < STARTS_MAX; i++)
        if (!starts[i].number &&
            atomic_compare_exchange_strong(&starts[i].number, &(uint64_t){0}, number))
            return &starts[i];
    return NULL;
}

static __attribute__((noinline)) void record_start(uint64_t number)
{
    struct threads_start record = {number, (uintptr_t)pthread_self()};
    uint64_t now = tare_is_traced() ? record_time() : 0;

    if (now)
        tare_emit(KIND_PTHREAD, now, THREADS_START, 0, &record, sizeof record);
}

/* It ends in a jump, so the thread's stack is as without it. */
static void *run_thread(void *given)
{
    struct start *start = given;
    void *(*routine)(void *) = start->routine;
    void *argument = start->argument;

    record_start(atomic_exchange(&start->number, 0));
    return routine(argument);
}

static __attribute__((noinline)) int create_traced(pthread_t *thread,
                                                   const pthread_attr_t *attributes,
                                                   void *(*routine)(void *), void *argument)
{
    uint64_t number = tare_unique_number();
    struct start *start = take_start(number);

    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    start->routine = routine;
    start->argument = argument;
    uint64_t ticks = record_time();
    int result = NEXT(pthread_create)(thread, attributes, run_thread, start);
    if (result != 0)
        start->number = 0;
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
