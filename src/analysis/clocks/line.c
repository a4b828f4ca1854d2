/* For a given drift, the bounds leave an interval of offsets at time 0. Its upper end is concave in
 * the drift and its lower end convex, so its width has one peak, which a ternary search finds. */
#include "analysis/clocks/line.h"

#include <assert.h>
#include <math.h>

#include "analysis/memory.h"

#define DRIFT_MAX 500e-6     /* as much as NTP allows a clock */
#define LATENCY_MAX_NS 100e3 /* there and back; a wider interval comes from waiting */

enum {
    SEARCH_STEPS = 64
};

/* `sign` is 1 for lower bounds and -1 for upper ones. */
struct bound_hull {
    const struct clock_bound *bounds;
    size_t count;
    double sign;
};

/* Only the corners of the convex hull can be the tightest for some drift. */
static struct bound_hull hull_of(struct clock_bound *bounds, size_t count, double sign)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct clock_bound c = bounds[i];
        assert(!kept || bounds[kept - 1].time <= c.time);
        for (; kept >= 2; kept--) {
            struct clock_bound a = bounds[kept - 2], b = bounds[kept - 1];
            double turn = (b.offset - a.offset) * (c.time - a.time) -
                          (c.offset - a.offset) * (b.time - a.time);
            if (sign * turn > 0 || b.time == a.time || c.time == b.time)
                break;
        }
        bounds[kept++] = c;
    }
    return (struct bound_hull){.bounds = bounds, .count = kept, .sign = sign};
}

/* The tightest bound on the offset at `time`. */
static double limit(const struct bound_hull *hull, double drift, double time)
{
    double tightest = -INFINITY;

    for (size_t i = 0; i < hull->count; i++)
        tightest = fmax(tightest, hull->sign * (hull->bounds[i].offset +
                                                drift * (time - hull->bounds[i].time)));
    return hull->sign * tightest;
}

/* How far the limit of `upper` lies above that of `lower`. One that is NULL counts as 0. */
struct offset_range {
    const struct bound_hull *lower, *upper;
    double time;
};

static double width(struct offset_range range, double drift)
{
    return (range.upper ? limit(range.upper, drift, range.time) : 0) -
           (range.lower ? limit(range.lower, drift, range.time) : 0);
}

static double drift_of_widest(struct offset_range range, double low, double high)
{
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double third = (high - low) / 3;
        if (width(range, low + third) < width(range, high - third))
            low += third;
        else
            high -= third;
    }
    return (low + high) / 2;
}

/* The last drift from `inside` towards `outside` that the bounds allow. */
static double last_allowed(struct offset_range range, double inside, double outside)
{
    for (int step = 0; step < SEARCH_STEPS; step++) {
        double middle = (inside + outside) / 2;
        if (width(range, middle) >= 0)
            inside = middle;
        else
            outside = middle;
    }
    return inside;
}

/* The middle of the drifts that are allowed. But a few close messages allow nearly any, and most
 * clocks drift little, so it is at most twice the least that they need. */
static double likely_drift(double low, double high)
{
    double middle = (low + high) / 2;

    if (low > 0)
        return fmin(middle, 2 * low);
    if (high < 0)
        return fmax(middle, 2 * high);
    return 0;
}

static int by_offset(const void *left, const void *right)
{
    const struct clock_bound *a = left, *b = right;

    return COMPARE(a->offset, b->offset);
}

/* Where one node is always late, one bound is loose by all of its delay, and the middle would halve
 * the wait. So in a wide interval, the median of the hints is taken. */
static double likely_shift(double low, double high, clock_bounds hints, double drift)
{
    if (high - low < LATENCY_MAX_NS || !hints.count)
        return (low + high) / 2;
    EACH (hint, &hints)
        hint->offset -= drift * hint->time;
    SORT(&hints, by_offset);
    return fmin(fmax(hints.items[hints.count / 2].offset, low), high);
}

struct clock_line clock_fit(clock_bounds lower_bounds, clock_bounds upper_bounds,
                            clock_bounds hints, double end)
{
    struct bound_hull lower = hull_of(lower_bounds.items, lower_bounds.count, 1);
    struct bound_hull upper = hull_of(upper_bounds.items, upper_bounds.count, -1);
    struct offset_range both = {.lower = &lower, .upper = &upper, .time = 0};
    double best = drift_of_widest(both, -DRIFT_MAX, DRIFT_MAX);
    double low = last_allowed(both, best, -DRIFT_MAX);
    double high = last_allowed(both, best, DRIFT_MAX);
    double drift = likely_drift(low, high);
    double shift = likely_shift(limit(&lower, drift, 0), limit(&upper, drift, 0), hints, drift);
    /* The width is negative where a clock has wandered, so that no line fits. */
    double uncertainty = fabs(width(both, drift)) / 2;

    for (int at_end = 0; at_end < 2; at_end++) {
        double time = at_end ? end : 0, offset = shift + drift * time;
        struct offset_range above = {.lower = NULL, .upper = &upper, .time = time};
        struct offset_range below = {&lower, NULL, time};
        uncertainty = fmax(uncertainty, width(above, drift_of_widest(above, low, high)) - offset);
        uncertainty = fmax(uncertainty, width(below, drift_of_widest(below, low, high)) + offset);
    }
    return (struct clock_line){.scale = 1 + drift, .shift = shift, .uncertainty = uncertainty};
}
