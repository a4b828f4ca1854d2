/* What the probes of functions have cost one process, and which functions are to blame. */
#pragma once

#include "format/reader.h"

enum verdict {
    VERDICT_MINOR,   /* neither costs nor tells much */
    VERDICT_KEEP,    /* tells where the time goes, or may do so in what was not read */
    VERDICT_TOO_HOT, /* short and frequent */
};

struct traced_function {
    const char *name;
    uint64_t calls;
    double ns; /* in those calls */
    enum verdict verdict;
};

struct burden {
    double share; /* of the process's time; an estimate from the stored cost of a probe */
    double seen;  /* the part of its events on which that rests: 1, or an estimate */
    uint64_t calls;
    ARRAY(struct traced_function) functions; /* the most called first */
};

/* `trace` is of one process, and must outlive `burden`. It reads a bounded number of events, and
 * none if there are no functions. */
int burden_weigh(struct burden *burden, struct trace *trace);

/* Its time is better seen in its caller, however long it takes. */
bool is_of_standard_library(const char *name);
