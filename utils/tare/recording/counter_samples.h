/* Samples the counters of `tare record -e` into a file of the trace.
 *
 * Ownership: the events must outlive the samples. counter_samples_close releases the rest.
 * Threads: one thread at a time. */
#pragma once

#include "../events/watch.h"
#include "format/writer.h"

struct counter_samples {
    struct tare_file file;
    struct tare_stream stream;
    struct watch watch;
    uint64_t flush_due; /* on CLOCK_MONOTONIC */
    bool is_killed;     /* the command was killed, and has no file of its own to tell that */
};

/* Starts the events, and takes the first sample. Failures are logged. */
int counter_samples_open(struct counter_samples *samples, const char *folder,
                         const event_list *events, pid_t command);
void counter_samples_take(struct counter_samples *samples);
void counter_samples_close(struct counter_samples *samples);
