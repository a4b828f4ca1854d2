/* A trace of any length as a bounded number of boxes and points, for drawing. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/pass.h"

/* `count` calls, of which the longest has this name. */
struct box {
    int64_t begin, end, longest;
    uint64_t count;
    uint32_t name;
};

/* One depth of a thread, or one lane of a process's spans. */
struct row {
    uint32_t thread, level;
    bool of_spans;
    ARRAY(struct box) boxes;
};

struct plot_point {
    int64_t time;
    double value;
};

/* A counter's points are its rises since the start; each other point is the last in its slice of
 * time. */
struct plot {
    uint32_t process, name;
    bool rises;
    ARRAY(struct plot_point) points;
};

/* All zero at first. */
struct overview {
    ARRAY(struct row) rows;
    ARRAY(struct plot) plots;
    int64_t resolution; /* neighbours within this time have become one box */
};

int overview_read(struct overview *overview, struct trace *trace, const struct clocks *clocks,
                  bool has_spans);
void overview_free(struct overview *overview);
