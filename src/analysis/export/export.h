/* Writes a trace in another format. Failures are logged. */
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
    ITEM_MPI /* any other record with a role */
};

/* What a format gets, in time order. Regions nest, each span ends, and no message is received
 * before it is sent. Where events were dropped, there is a region GAP_NAME. */
struct item {
    enum item_type type;
    uint32_t thread, name;
    bool unfinished;
    int64_t time, begin; /* `begin` is that of what ends */
    uint64_t serial;     /* of a span; its end has the thread of its begin */
    uint64_t id;         /* of a span */
    uint64_t calls;      /* that the region stands for, if it is a run of polls */
    uint32_t end_thread;
    long double value;
    struct counter_values counters; /* that a region has read at this begin or end */
    struct arrow_end arrow;
    struct trace_collective collective; /* of ROLE_STARTED */
};

struct export
{
    /* From the caller. */
    struct trace *trace;
    const struct format *format;
    struct filter filter;
    bool verbose, strict;

    /* For the format. */
    FILE *out;
    const char *folder; /* one of them */
    size_t name_count;
    char **names;         /* as the format spells them */
    char **counter_names; /* the same, of the table */
    struct counter_table table;
    struct counter_levels levels;
    struct clocks clocks;
    struct arrows arrows;
    struct sieve sieve;
    int64_t end;
    void *state;
};

struct format {
    const char *name;
    bool is_folder;
    char *(*spell)(const char *name); /* from malloc */
    int (*start)(struct export *export);
    void (*put)(struct export *export, const struct item *item);
    int (*finish)(struct export *export); /* also after a failure, if `start` has succeeded */
    bool finite_only;                     /* it cannot hold NaN or an infinity */
    enum {
        NO_MESSAGES,
        MESSAGES,
        MESSAGES_AND_RANKS /* in their communicators */
    } mpi;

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

int export_trace(struct export *export, const char *path);
