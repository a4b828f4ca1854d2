/* How long a recorded run would have taken without tare, between which times the truth most
 * likely lies, and what makes that uncertain. tare-compensate(1) explains each caveat.
 *
 * Ownership: it keeps nothing allocated, and the caveats' texts are static.
 * Threads: it has no state but that of its arguments. */
#pragma once

#include <stdio.h>

#include "analysis/clocks/clocks.h"
#include "analysis/compensate/findings.h"

enum caveat {
    CAVEAT_INSTRUMENTED,
    CAVEAT_SHORT_REGIONS,
    CAVEAT_TIMERS,
    CAVEAT_COMPETITION,
    CAVEAT_UNSEEN_WAITS,
    CAVEAT_QUEUES,
    CAVEAT_PROCESSORS,
    CAVEAT_PROCESSES,
    CAVEAT_STARTS,
    CAVEAT_LEFT_OUT,
    CAVEAT_OLD_COSTS,
    CAVEATS
};

/* In ns, from the first process's loading of tare until the last one's end. */
struct estimate {
    double traced, compensated, low, high;
    unsigned caveats; /* a bit for each */
};

/* `findings` has one for each process. */
struct estimate estimate_run(const struct trace *trace, const struct clocks *clocks,
                             const struct process_findings *findings);

const char *caveat_text(enum caveat caveat);
void caveats_tell(FILE *out, unsigned caveats);
