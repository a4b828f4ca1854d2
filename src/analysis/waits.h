/* How long MPI calls lasted before the last partner that they needed had started. */
#pragma once

#include "analysis/messages.h"

enum wait_cause {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_CAUSES
};

struct waits {
    int64_t ns[WAIT_CAUSES];
    bool partial[WAIT_CAUSES]; /* some partners, or their clocks, are not known */
};

/* One for each process, from malloc. */
struct waits *waits_of(const struct exchange *exchange, const struct trace *trace);

/* By thread, from malloc: the stretches of time in which its polls were waiting for a partner. */
poll_runs *waits_by_polls(const struct exchange *exchange, const struct trace *trace);
