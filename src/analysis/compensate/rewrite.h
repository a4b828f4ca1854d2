/* Writes a trace again with other times, on one clock whose ticks are ns. Failures are logged. */
#pragma once

#include "format/reader.h"
#include "format/writer.h"

struct rewrite {
    const struct trace *trace;
    ARRAY(struct rewritten_file *) files; /* by process; those that are open */
    struct tare_stream *streams;          /* by thread */
};

int rewrite_open(struct rewrite *rewrite, const struct trace *trace, const char *folder);

/* Leaves out the records of tare's own costs. */
void rewrite_event(struct rewrite *rewrite, const struct trace_event *event, double time);
int rewrite_close_process(struct rewrite *rewrite, uint32_t process, double end);
void rewrite_free(struct rewrite *rewrite);
