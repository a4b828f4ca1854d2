/* Remembers a thread's shifts at its latest events that may have woken another thread, such as
 * unlocks. The other's wait ends later, and by then this thread may have gone on.
 *
 * Ownership: the first history_add allocates `kept`, and the caller frees it.
 * Threads: one at a time. */
#pragma once

#include <sys/param.h>

#include "analysis/compensate/shift.h"
#include "analysis/memory.h"

enum {
    HISTORY_LENGTH = 32
};

struct past_shift {
    double measured, shift;
};

/* All zero at first. */
struct shift_history {
    uint64_t count;          /* of all that were ever added */
    struct past_shift *kept; /* a ring of HISTORY_LENGTH */
};

/* Adds the thread's latest event. */
static inline void history_add(struct shift_history *history, const struct moved_thread *thread)
{
    if (!history->kept)
        history->kept = NEW(struct past_shift, HISTORY_LENGTH);
    history->kept[history->count++ % HISTORY_LENGTH] =
        (struct past_shift){thread->measured, thread->measured - thread->moved};
}

/* Where a past time of the thread has moved to, or -INFINITY if the thread has had no event. A time
 * before all that is kept gets the oldest shift. */
static inline double history_moved(const struct shift_history *history,
                                   const struct moved_thread *thread, double measured)
{
    struct past_shift past = {thread->measured, thread->measured - thread->moved};
    uint64_t kept = MIN(history->count, HISTORY_LENGTH);

    for (uint64_t back = 1; past.measured > measured && back <= kept; back++)
        past = history->kept[(history->count - back) % HISTORY_LENGTH];
    return thread->measured > -INFINITY ? measured - past.shift : -INFINITY;
}
