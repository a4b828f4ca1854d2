/* The arithmetic of moving one thread's events earlier. Three terms serve all of compensation:
 *
 *   shift    By how much an event moves earlier. It grows by the cost of each event on the thread,
 *            and shrinks at a wait, since a thread that comes earlier only waits for longer.
 *   partner  The event of another thread for which this one has waited.
 *   slack    The time by which two events may come closer together than they were measured.
 *
 * The code works with shifts and slacks, never with sums of times, so that a cost of zero moves
 * nothing by rounding.
 *
 * Ownership: it allocates nothing.
 * Threads: it has no state but that of its arguments. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* How far an event's partners let it move. */
struct shift_limit {
    double max_shift;
    double earliest; /* the moved time of its latest partner */
};

#define NO_SHIFT_LIMIT ((struct shift_limit){.max_shift = INFINITY, .earliest = -INFINITY})

/* A thread, as far as its events have been moved. */
struct moved_thread {
    double shift;
    double measured, moved; /* the two times of its latest event */

    /* Of the waits with ACTION_FOLLOWS_LOOSELY: the shift that it has lost in them, and the most by
     * which it has overtaken a partner where it did not wait. */
    double given_up, overtaken;

    double caught_up; /* the shift that it has lost at receives for which it had come late */
    double clamped;   /* the cost for which no gap between its events had room */
};

#define UNMOVED_THREAD ((struct moved_thread){.measured = -INFINITY, .moved = -INFINITY})

/* Unlike fmin and fmax, these need not handle NAN, and so take one instruction. */
static inline double least(double a, double b)
{
    return a < b ? a : b;
}

static inline double greatest(double a, double b)
{
    return a > b ? a : b;
}

/* Adds a partner, by its two times. The event may come closer to it by `slack`. */
static inline void limit_by_partner(struct shift_limit *limit, double measured, double moved,
                                    double slack)
{
    limit->max_shift = least(limit->max_shift, measured - moved + slack);
    limit->earliest = greatest(limit->earliest, moved);
}

/* Moves the thread's next event. Returns whether it was clamped: stopped by the event before it or
 * by a partner. Up to `carry` of the cost that did not fit comes off the next gap, since a clock's
 * jitter alone makes some gaps too short. */
static inline bool move_event(struct moved_thread *thread, double measured, double cost,
                              double own_slack, double carry, struct shift_limit limit)
{
    double earliest = greatest(thread->moved, limit.earliest);

    thread->shift = least(thread->shift + own_slack, limit.max_shift) + cost;
    thread->moved = greatest(measured - thread->shift, earliest);
    bool is_clamped = measured - thread->shift < earliest && measured > thread->measured;
    if (is_clamped) {
        double max_shift = measured - earliest + carry;
        thread->clamped += greatest(0, thread->shift - max_shift);
        thread->shift = least(thread->shift, max_shift);
    }
    thread->measured = measured;
    return is_clamped;
}
