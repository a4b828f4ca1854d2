/* Reads the variables TARE_READ and TARE_ON_FAILURE, which say how counters are read.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, but not from a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct read_mode {
    enum {
        READ_DIRECT, /* one pread for each file */
        READ_BATCH,  /* by netlink where it can; see batch.h */
        READ_SAMPLED /* by a background thread; see sampler.h */
    } way;
    uint64_t period_ns; /* of sampling */
};

/* A bad value is logged once, and means `direct`. */
struct read_mode tare_read_mode(void);

/* Whether a read succeeds when a file starts to fail. A bad value is logged once, and means no. */
bool user_tolerates_failures(void);
