/* Finds what a preset of PAPI, such as PAPI_TOT_CYC, is made of, in the table that PAPI
 * installs.
 *
 * Ownership: it fills the caller's struct, and keeps no memory.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include "events/processor.h"

/* The sum of some native events, each times its factor. */
struct preset {
    int count;
    char natives[PERF_TERMS_MAX][1024];
    double factors[PERF_TERMS_MAX];
};

/* `processor` is libpfm's name for it. -ENOENT if there is no table, -ENODEV if that has no such
 * preset for the processor, and -ENOTSUP if it is no sum. */
int preset_find(const char *name, const char *processor, struct preset *preset);
