/* A thread's placement: on which processors it may run, and for how long it has run or has
 * waited for one. The kernel is asked when the thread's recording starts and ends.
 *
 * Ownership: it allocates nothing.
 * Threads: the caller holds the process lock, which guards static buffers. It calls no malloc. */
#pragma once

#include <sys/types.h>

#include "format/writer.h"

/* All zero at first. It sums over the threads that share a recording. */
struct placement {
    uint64_t life_ns;            /* from start to stop */
    uint64_t ran_ns, ready_ns;   /* on a processor, and waiting for one */
    bool lacks_ran, lacks_ready; /* the kernel did not tell */
    pid_t tid;                   /* of the latest thread */
    clockid_t clock;             /* of its processor time */
};

/* For the calling thread. */
void placement_start(struct placement *placement);

/* Any thread may call these two, while the one that was started lives. */
void placement_stop(struct placement *placement);
void placement_store(const struct placement *placement, const struct tare_stream *stream,
                     bool with_binding);
