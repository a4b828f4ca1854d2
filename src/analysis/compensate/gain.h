/* By how much a whole run gets shorter, given how the end of each process has moved. Only MPI says
 * which process has waited for which. For the rest, one that starts after all others have ended is
 * taken to have waited for them, and so is one that mostly sleeps while others come and go, as a
 * launcher does. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/compensate/findings.h"

struct run_gain {
    double duration;     /* as traced */
    struct doubted gain; /* the doubt is only that of who has waited */
};

struct run_gain run_gain_of(const struct trace *trace, const struct clocks *clocks,
                            const struct findings *findings);
