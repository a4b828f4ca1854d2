/* Encodes the processor's events, named as PAPI and libpfm name them, for the kernel. This is a
 * plugin, since it needs libpfm. It does not call PAPI, whose state belongs to the measured
 * program.
 *
 * Ownership: it fills the caller's terms, and a reason is static. libpfm stays initialised.
 * Threads: the first call initialises libpfm, which takes no lock for that. Not for signal
 * handlers. */
#pragma once

#include <stdint.h>

#include "events/perf.h"

enum {
    PERF_TERMS_MAX = 32
};

/* An event is the sum of its terms. */
struct perf_term {
    struct perf_request request;
    int64_t factor;
};

struct processor_events {
    /* Returns how many terms it has. -ENOENT is silent; for other errors, `reason` is set. */
    int (*encode)(const char *name, struct perf_term terms[PERF_TERMS_MAX], const char **reason);
};
