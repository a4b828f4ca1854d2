/* TARE_READ and TARE_ON_FAILURE: how counters are read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct read_mode {
    enum {
        READ_DIRECT,
        READ_BATCH,
        READ_SAMPLED
    } way;
    uint64_t period_ns;
};

/* A bad value is logged once, and means `direct`. */
struct read_mode tare_read_mode(void);

/* Whether a read succeeds when a file starts to fail. A bad value is logged once, and means no. */
bool holding_chosen(void);
