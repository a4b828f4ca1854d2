/* Follows a trace while its program still writes it. Each update finds the regions' calls and times
 * and the counters' rates since the update before.
 *
 * Ownership: the struct takes over its trace, and live_free closes that too.
 * Threads: one only, that of the trace. */
#pragma once

#include "analysis/output/table.h"
#include "format/reader.h"

/* All zero but for `trace`, which comes from trace_follow. */
struct live {
    struct trace *trace;
    size_t running;       /* processes */
    int64_t since, until; /* the interval of the latest update */
    ARRAY(struct live_thread) threads;
    ARRAY(struct live_name) names;
};

/* Whether one on another host has died cannot be seen from here, so that counts as running. */
bool live_is_running(const struct trace_process *process);

int live_update(struct live *live);
void live_print(const struct live *live, struct table_writer *writer, size_t rows);
void live_free(struct live *live);
