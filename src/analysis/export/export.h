/* Writes a trace in another format. It reads the events in the order of time, filters them, and
 * gives them to the format as items. Failures are logged.
 *
 * Ownership: the caller owns the trace. export_trace releases all else, and a format's `finish`
 * its `state`. An item lasts for one call of `put`.
 * Threads: one at a time. */
#pragma once

#include <stdio.h>

#include "analysis/clocks/clocks.h"
#include "analysis/export/arrows.h"
#include "analysis/levels.h"

#define GAP_NAME "tare: events were dropped"

enum item_type {
    ITEM_BEGIN,
    ITEM_END,
    ITEM_SPAN_BEGIN,
    ITEM_SPAN_END,
    ITEM_MARK,
    ITEM_VALUE,
    ITEM_SAMPLE,
    ITEM_SEND,
    ITEM_RECEIVE,
    ITEM_MPI /* any other record of MPI that has an arrow_role */
};

/* What a format gets, in time order. Regions nest, each span ends, and no message is received
 * before it is sent. Where events were dropped, there is a region GAP_NAME. */
struct item {
    enum item_type type;
    uint32_t thread, name;
    bool unfinished;
    int64_t time, begin; /* `begin` is that of what ends */
    uint64_t serial;     /* of a span: its number in the trace, */
    uint64_t id;         /* and the id that the program gave it */
    uint64_t calls;      /* that the region stands for, if it is a run of polls */
    uint32_t end_thread; /* of a span, whose `thread` is always that of its begin */
    long double value;
    struct counter_values counters; /* that a region has read at this begin or end */
    struct arrow_end arrow;
    struct trace_collective collective; /* of ARROW_COLLECTIVE_STARTED */
};

static inline bool is_of_mpi(const struct item *item)
{
    return item->type == ITEM_SEND || item->type == ITEM_RECEIVE || item->type == ITEM_MPI;
}

static inline bool is_of_span(const struct item *item)
{
    return item->type == ITEM_SPAN_BEGIN || item->type == ITEM_SPAN_END;
}

struct export
{
    /* From the caller. */
    struct trace *trace;
    const struct format *format;
    struct filter filter;
    bool verbose, strict;

    /* For the format. */
    FILE *out;
    const char *folder;   /* in place of `out`, for a format that is a folder */
    size_t name_count;    /* the trace's names, and then GAP_NAME */
    char **names;         /* as the format spells them */
    char **counter_names; /* the same, of the table */
    struct counter_table table;
    struct counter_levels levels;
    struct clocks clocks;
    struct arrows arrows;
    struct trace_subset subset;
    int64_t end; /* of the trace, or of the window */
    void *state; /* the format's own */
};

/* What a format shows of MPI. */
enum mpi_needs {
    NO_MESSAGES,
    MESSAGES,
    MESSAGES_AND_RANKS /* in their communicators */
};

struct format {
    const char *name;
    bool is_folder;
    char *(*spell)(const char *name); /* escapes a name; from malloc */
    int (*start)(struct export *export);
    void (*put)(struct export *export, const struct item *item);
    int (*finish)(struct export *export); /* also after a failure, if `start` has succeeded */
    bool finite_only;                     /* it cannot hold NaN or an infinity */
    enum mpi_needs mpi;

    /* Or NULL. It gets each TRACE_CALLER and OPENMP_MEMBER after its region's begin. */
    void (*put_detail)(struct export *export, const struct trace_event *event);
};

static inline bool uses_openmp(const struct trace *trace, const struct trace_process *process)
{
    EACH (name, &process->names)
        if (*name != TRACE_NO_NAME && trace->names.items[*name].kind == KIND_OMP)
            return true;
    return false;
}

extern const struct format chrome_format, paje_format, otf2_format, ctf_format, folded_format;

/* For a format that is a file, a `path` of NULL or "-" is standard output. */
int export_trace(struct export *export, const char *path);
