/* Fits the straight line that turns the times of one clock into those of another, from lower and
 * upper bounds on their difference.
 *
 * Ownership: it allocates nothing, but overwrites the caller's bounds.
 * Threads: any; it has no state. */
#pragma once

#include "base/array.h"

/* At `time` of the first clock, the second is ahead by at least, or at most, `offset`. */
struct clock_bound {
    double time, offset;
};

typedef ARRAY(struct clock_bound) clock_bounds;

/* The second clock reads scale * time + shift. */
struct clock_line {
    double scale, shift;
    double uncertainty; /* no line that the bounds allow is further from it */
};

/* `lower` and `upper` are in the order of time. `hints` are offsets that are only
 * likely. All three are overwritten. The uncertainty holds from time 0 to `end`. */
struct clock_line clock_fit(clock_bounds lower, clock_bounds upper, clock_bounds hints, double end);
