/* The kernel's software events, under PAPI's names. They need neither PAPI nor libpfm, which both
 * want a processor that they know, and PAPI hardware counters to count another process. */
#pragma once

#include "events/lookup.h"
#include "events/perf.h"

enum {
    SOFTWARE_CODES = 1000 /* from here; below are PAPI's components */
};

bool software_describe(const char *name, struct named_event *event);
struct perf_request software_request(const struct named_event *event);
