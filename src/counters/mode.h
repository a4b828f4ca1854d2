/* TARE_READ: how counters are read. */
#pragma once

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
struct read_mode read_mode_chosen(void);
