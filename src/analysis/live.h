/* What a growing trace has done since it was last looked at. */
#pragma once

#include "analysis/output/table.h"
#include "format/reader.h"

/* All zero but for `trace`, which comes from trace_follow. */
struct live {
    struct trace *trace;
    size_t running; /* processes */
    int64_t since, until;
    ARRAY(struct live_thread) threads;
    ARRAY(struct live_name) names;
};

int live_update(struct live *live);
void live_print(const struct live *live, struct table_writer *writer, size_t rows);
void live_free(struct live *live); /* and its trace */
