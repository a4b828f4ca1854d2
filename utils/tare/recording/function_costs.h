/* Estimates what the probes of -finstrument-functions have cost one process, and which functions
 * caused most of that.
 *
 * Ownership: the caller frees the items of `functions`. Their names belong to the trace.
 * Threads: one thread at a time. */
#pragma once

#include "format/reader.h"

enum function_rating {
    FUNCTION_MINOR,   /* neither costs nor tells much */
    FUNCTION_KEEP,    /* tells where the time goes, or may do so in what was not read */
    FUNCTION_TOO_HOT, /* short and frequent */
};

struct traced_function {
    const char *name;
    uint64_t calls;
    double ns; /* in those calls */
    enum function_rating rating;
};

struct function_costs {
    double fraction;      /* of the process's time; an estimate from the stored cost of a probe */
    double fraction_read; /* of its events, on which that rests: 1, or an estimate */
    uint64_t calls;
    ARRAY(struct traced_function) functions; /* the most called first */
};

/* `trace` is of one process, and must outlive `costs`. It reads a bounded number of events, and
 * none if there are no functions. */
int function_costs_read(struct function_costs *costs, struct trace *trace);

/* Whether a function is of the C++ library. The time of those is better seen in their callers. */
bool is_of_standard_library(const char *name);
