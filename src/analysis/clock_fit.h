/* The line that leads from one clock to another, from bounds on their difference. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* At `time` of the first clock, the second is ahead by at least, or at most, `offset`. */
struct clock_bound {
    double time, offset;
};

/* The second clock reads scale * time + shift. */
struct clock_line {
    double scale, shift;
    double uncertainty; /* no line that the bounds allow is further from it */
};

/* Both lists are in the order of time and not empty, and are overwritten. The uncertainty holds
 * from time 0 to `end`. */
struct clock_line clock_fit(struct clock_bound *lower, size_t lower_count,
                            struct clock_bound *upper, size_t upper_count, double end);
