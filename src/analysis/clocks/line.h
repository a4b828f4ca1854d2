/* The line that leads from one clock to another, from bounds on their difference. */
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

/* `lower` and `upper` are in the order of time and not empty. `hints` are offsets that are only
 * likely. All three are overwritten. The uncertainty holds from time 0 to `end`. */
struct clock_line clock_fit(clock_bounds lower, clock_bounds upper, clock_bounds hints, double end);
