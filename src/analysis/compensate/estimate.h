/* How long a recorded run would have taken without tare, and how sure that is. */
#pragma once

#include <stdio.h>

#include "analysis/compensate/engine.h"

enum caveat {
    CAVEAT_INSTRUMENTED,
    CAVEATS
};

/* In ns, from the first process's loading of tare until the last one's end. */
struct estimate {
    double traced, compensated, low, high;
    unsigned caveats; /* a bit for each */
};

/* For the root. */
struct estimate estimate_of(const struct trace *trace, const struct outcome *outcome);

const char *caveat_text(enum caveat caveat);
void caveats_tell(FILE *out, unsigned caveats);
