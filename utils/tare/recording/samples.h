/* The file of a trace that holds counter samples. */
#pragma once

#include "../events/watch.h"
#include "format/writer.h"

struct samples {
    struct tare_file file;
    struct tare_stream stream;
    struct watch watch;
    uint64_t flush_due; /* on CLOCK_MONOTONIC */
    bool is_killed;     /* the command, which has no file of its own to tell that */
};

/* Starts the events, and takes the first sample. Failures are logged. */
int samples_open(struct samples *samples, const char *folder, const event_list *events,
                 pid_t command);
void samples_take(struct samples *samples);
void samples_close(struct samples *samples);
