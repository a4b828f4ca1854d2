/* By how much a whole run gets shorter, given how the end of each process has moved.
 *
 * Only MPI says which process has waited for which. For the rest there are two guesses. A
 * process that starts after all others have ended has waited for them, as in a script. So has
 * one that mostly sleeps while others end, as a launcher does.
 *
 * Ownership: it keeps nothing allocated.
 * Threads: it has no state but that of its arguments. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/compensate/findings.h"

struct run_gain {
    double duration;        /* as traced */
    struct bounded_ns gain; /* its doubt comes only from those guesses */
};

struct run_gain run_gain_of(const struct trace *trace, const struct clocks *clocks,
                            const struct process_findings *findings);
