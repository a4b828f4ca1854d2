/* The kernel's software events, such as page faults, under PAPI's names. They are encoded here
 * since PAPI and libpfm both need a processor that they know, and PAPI needs hardware counters
 * to count another process.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include "events/lookup.h"
#include "events/perf.h"

enum {
    SOFTWARE_CODES = 1000 /* their codes start here; lower ones are those of PAPI's components */
};

/* False if it is no software event, or has a qualifier that is not understood. */
bool software_describe(const char *name, struct named_event *event);
struct perf_request software_request(const struct named_event *event);
