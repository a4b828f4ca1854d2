/* On which processors a thread may run, and for how long it has run or has waited for one. The
 * kernel is asked when the thread's recording starts and ends. The caller holds the process lock.
 */
#pragma once

#include <sys/types.h>

#include "format/writer.h"

/* All zero at first. It sums over the threads that share a recording. */
struct placement {
    uint64_t life_ns, ran_ns, ready_ns;
    bool lacks_ran, lacks_ready;
    pid_t tid; /* of the latest thread */
    clockid_t clock;
};

/* For the calling thread. */
void placement_start(struct placement *placement);

/* Any thread may call these two, while the one that was started lives. */
void placement_stop(struct placement *placement);
void placement_store(const struct placement *placement, const struct tare_stream *stream,
                     bool with_binding);
