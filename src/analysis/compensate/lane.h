/* How one thread's events move. Each is earlier by a shift, which grows by the cost of every event,
 * and which a wait resets: what the thread gains on its partner it spends in waiting.
 *
 * All is in shifts and slacks, never in sums of times, so that zero cost moves nothing by a
 * rounding. */
#pragma once

#include <math.h>
#include <stdbool.h>

/* What keeps an event from moving. */
struct hold {
    double shift; /* the most that its partners allow */
    double floor; /* it is not before this */
};

#define NO_HOLD ((struct hold){INFINITY, -INFINITY})

struct lane {
    double shift, measured, moved; /* the last two of its latest event */

    /* At waits that are followed loosely: all the shift that it has lost, and the most by which it
     * has passed a partner instead. */
    double given_up, lead;

    double caught_up; /* the shift that it has lost at receives for which it had come late */
    double clamped;   /* the cost for which no gap had room */
};

#define NEW_LANE ((struct lane){.measured = -INFINITY, .moved = -INFINITY})

static inline double least(double a, double b)
{
    return a < b ? a : b;
}

static inline double greatest(double a, double b)
{
    return a > b ? a : b;
}

/* The event follows one of another thread, and may come closer to it by `slack`. */
static inline void hold_behind(struct hold *hold, double measured, double moved, double slack)
{
    hold->shift = least(hold->shift, measured - moved + slack);
    hold->floor = greatest(hold->floor, moved);
}

/* Returns whether the event was clamped. What does not fit into one gap comes off the next, up to
 * `carry`, since a clock's jitter alone makes gaps too short. */
static inline bool lane_move(struct lane *lane, double measured, double cost, double own_slack,
                             double carry, struct hold hold)
{
    double floor = greatest(lane->moved, hold.floor);

    lane->shift = least(lane->shift + own_slack, hold.shift) + cost;
    lane->moved = greatest(measured - lane->shift, floor);
    bool is_clamped = measured - lane->shift < floor && measured > lane->measured;
    if (is_clamped) {
        double most = measured - floor + carry;
        lane->clamped += greatest(0, lane->shift - most);
        lane->shift = least(lane->shift, most);
    }
    lane->measured = measured;
    return is_clamped;
}
