/* How one thread's events move. Each is earlier by a shift, which grows by the cost of every event,
 * and which a wait resets: what the thread gains on its partner it spends in waiting.
 *
 * All is in shifts and slacks, never in sums of times, so that zero cost moves nothing by a
 * rounding. */
#pragma once

#include <math.h>
#include <stdint.h>

/* What keeps an event from moving. */
struct hold {
    double shift;     /* the most that its partners allow */
    double own_slack; /* how much of the time before it was waiting */
    double floor;     /* it is not before this */
};

#define NO_HOLD ((struct hold){INFINITY, 0, -INFINITY})

struct lane {
    double shift, measured, moved; /* the last two of its latest event */
};

#define NEW_LANE ((struct lane){0, -INFINITY, -INFINITY})

struct outcome {
    double before, after; /* the run's duration */
    double removed;       /* from all threads */
    uint64_t clamps;
    double first_clamp; /* its measured time */
    uint32_t first_clamp_lane;
};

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

/* The event comes a fixed time after the later of the lane's previous event and the partner's. */
static inline void hold_meeting(struct hold *hold, const struct lane *lane, double measured,
                                double moved)
{
    hold_behind(hold, measured, moved, greatest(0, lane->measured - measured));
    hold->own_slack = greatest(hold->own_slack, measured - lane->measured);
}

/* Returns the event's new time. What does not fit into one gap comes off the next, up to `carry`,
 * since a clock's jitter alone makes gaps too short. */
static inline double lane_move(struct lane *lane, double measured, double cost, double carry,
                               struct hold hold, struct outcome *outcome, uint32_t number)
{
    double floor = greatest(lane->moved, hold.floor);

    lane->shift = least(lane->shift + hold.own_slack, hold.shift) + cost;
    lane->moved = greatest(measured - lane->shift, floor);
    if (measured - lane->shift < floor && measured > lane->measured) {
        if (!outcome->clamps++ || measured < outcome->first_clamp) {
            outcome->first_clamp = measured;
            outcome->first_clamp_lane = number;
        }
        lane->shift = least(lane->shift, measured - floor + carry);
    }
    lane->measured = measured;
    outcome->removed += cost;
    return lane->moved;
}

enum {
    CARRIED_EVENTS = 8
};
