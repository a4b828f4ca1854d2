/* What every analysis needs to make a pass, which is one reading of some of a trace's events: the
 * loop over a cursor, and small questions about processes and threads.
 *
 * Ownership: trace_pass closes the cursor that it is given. Nothing else is kept.
 * Threads: one only, that of the trace. */
#pragma once

#include <errno.h>

#include "analysis/partitions/partitions.h"
#include "base/log.h"
#include "base/number.h"
#include "format/reader.h"

/* Returns a result of the reader's, and logs the cause if it is an error. */
static inline int logged(int result)
{
    if (result < 0)
        tare_log("%s", trace_error());
    return result;
}

/* Takes a new cursor, calls `visit` for each event, and closes it. A failure is logged. Inline, so
 * that `visit` can be. */
static inline __attribute__((always_inline)) int
trace_pass(struct trace_cursor *cursor,
           void (*visit)(void *context, const struct trace_event *event), void *context)
{
    struct trace_event event;
    int result;

    must(cursor);
    while ((result = trace_next(cursor, &event)) > 0)
        visit(context, &event);
    trace_cursor_close(cursor);
    return logged(result);
}

static inline struct trace_cursor *read_process(struct trace *trace, uint32_t process,
                                                uint64_t types, const struct trace_clock *clocks)
{
    return must(trace_read(
        trace, (struct trace_selection){
                   .types = types, .processes = &process, .process_count = 1, .clocks = clocks}));
}

/* For the indexes of the processes that this partition analyses. */
#define EACH_IN_PARTITION(index, trace)                                                            \
    for (uint32_t index = (trace)->partition.first_process;                                        \
         (index) < (trace)->partition.first_process + (trace)->partition.processes; (index)++)

/* Copies an adapter's payload into `*value`. False if it is too short. */
#define PAYLOAD(event, value)                                                                      \
    ((event)->payload_size >= sizeof *(value) &&                                                   \
     __builtin_memcpy(value, (event)->payload, sizeof *(value)))

static inline const struct trace_process *process_of_thread(const struct trace *trace,
                                                            uint32_t thread)
{
    return &trace->processes.items[trace->threads.items[thread].process];
}

/* When it loaded tare or was forked, which may be before the timeline's 0; its `start` if the file
 * does not say. It searches the properties, so keep the result. */
static inline int64_t process_began(const struct trace_process *process)
{
    const uint64_t before_max = INT64_MAX / 8; /* so that sums of times cannot overflow */
    const char *text = trace_property(process, TRACE_BEFORE);
    uint64_t before;

    if (!text || tare_parse_count(text, &before) || before > before_max)
        return process->start;
    int64_t began = process->anchor_time - (int64_t)before;
    return began < process->start ? began : process->start;
}

/* Whether it is tare's own sampler of counters, and so no part of the program. */
static inline bool is_sampler(const struct trace_process *process)
{
    return process->header.flags & FILE_SAMPLER;
}

/* Whether a budget has left out the detail of some of its teams. */
static inline bool is_sliced(const struct trace_process *process)
{
    for (uint32_t id = 0; id < process->samplings.count; id++)
        if (trace_scale_of(process, id).is_estimate)
            return true;
    return false;
}

/* Ranks come first among the processes. */
static inline bool has_ranks(const struct trace *trace)
{
    return trace->processes.count && trace->processes.items->header.rank >= 0;
}

static inline bool is_summary(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.flags & FILE_SUMMARY)
            return true;
    return false;
}

static inline bool has_switched_off(const struct trace *trace, enum trace_kind kind)
{
    EACH (name, &trace->names)
        if (name->kind == kind && name->flags & NAME_SWITCHED_OFF)
            return true;
    return false;
}

/* Logs that a summary cannot be `done`, as in "exported", and returns the error. */
static inline int refuse_summary(const char *done)
{
    if (is_root())
        tare_log("a summary has totals and no events, so it cannot be %s; `tare report` reads it",
                 done);
    return -ENOTSUP;
}
