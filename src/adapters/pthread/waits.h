/* Records a thread's wait, and what another thread does to end it. Nothing here changes errno.
 *
 * Ownership: a recorded_wait lies in the wrapper's frame. Nothing calls malloc, which may be the
 * caller.
 * Threads: any thread may call it. A signal handler's wait inside another is not recorded. */
#pragma once

#include "adapters/hash.h"
#include "adapters/next.h"
#include "adapters/pthread/callers.h"
#include "format/pthread.h"
#include "tare.h"

struct recorded_wait {
    struct _pthread_cleanup_buffer on_jump;
    tare_region_t region;
    _Atomic uint32_t *waiters; /* the count that includes it, or NULL */
};

/* The region for a call that is about to wait, or 0 if that is not to be recorded. */
tare_region_t wait_region(enum threads_construct construct, uintptr_t caller);

/* The wait also ends if a cancellation or a longjmp leaves the frame that holds it. */
void wait_begin(struct recorded_wait *wait, tare_region_t region, enum threads_construct construct,
                struct threads_wait record);

/* Returns `result`, which is that of the call. */
int wait_end(struct recorded_wait *wait, int result);

/* Returns the result of `call`. One that is not recorded leaves no frame of ours on the stack. */
#define RETURN_AFTER_WAIT(construct, object, holder, caller, call)                                 \
    do {                                                                                           \
        tare_region_t region_ = wait_region(construct, caller);                                    \
        if (!region_)                                                                              \
            return call;                                                                           \
        struct recorded_wait wait_;                                                                \
        wait_begin(&wait_, region_, construct,                                                     \
                   (struct threads_wait){(uintptr_t)(object), holder});                            \
        return wait_end(&wait_, call);                                                             \
    } while (0)

enum {
    WAITER_COUNT_BITS = 10
};

#pragma GCC visibility push(hidden)

/* The number of open waits for locks and for condition variables, by a hash of the object. */
extern _Atomic uint32_t waiter_counts[THREADS_CONDITION + 1][1 << WAITER_COUNT_BITS];

#pragma GCC visibility pop

HOT _Atomic uint32_t *waiter_count(enum threads_construct construct, uint64_t object)
{
    return &waiter_counts[construct][hash_index(object, WAITER_COUNT_BITS)];
}

HOT bool may_have_waiters(enum threads_construct construct, const void *object)
{
    return atomic_load_explicit(waiter_count(construct, (uintptr_t)object), memory_order_relaxed);
}

/* The time for a record of this thread, or 0 if it is to write none. libtare must be ours. */
uint64_t time_for_record(void);

/* A call that wakes another thread reads the clock first, so that its time precedes the end of the
 * wait. It is recorded afterwards, so that no lock is held longer. `ticks` of 0 records nothing. */
void record_wake(uint64_t ticks, enum threads_wake wake, const void *object);

/* Returns the result of `call`, and records it if it has succeeded. */
#define RETURN_AFTER_WAKE(wake, object, call)                                                      \
    do {                                                                                           \
        uint64_t ticks_ = time_for_record();                                                       \
        int result_ = call;                                                                        \
        if (result_ == 0)                                                                          \
            record_wake(ticks_, wake, object);                                                     \
        return result_;                                                                            \
    } while (0)
