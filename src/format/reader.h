/* Reads a trace as a stream of events, in memory that does not grow with their number. Times are ns
 * on one timeline for all processes, on which the earliest starts at 0. It keeps at most 32
 * descriptors open, and prints nothing: after a failure, trace_error has the cause.
 *
 * Ownership: a trace owns all that it points to until trace_close, and its cursors are closed
 * first. trace_refresh may move its arrays.
 * Threads: a trace and its cursors belong to one thread at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/array.h"
#include "format/counts.h"
#include "format/reader/clock.h"
#include "format/types.h"

#define TRACE_NO_NAME UINT32_MAX

enum {
    TRACE_THREAD_BITS = 24 /* a trace with more threads or files is refused */
};

/* Equal names of different processes are one name. */
struct trace_name {
    const char *text, *unit;
    enum trace_kind kind;
    unsigned flags;  /* NAME_* */
    uint32_t callee; /* of a TRACE_CALLER's name: that of the call; else TRACE_NO_NAME */
};

struct trace_property {
    const char *key, *value;
};

/* The outermost teams with one implicit task, and those of them that were recorded with detail. */
struct trace_sampling {
    uint64_t calls, ns;
    uint64_t sampled_calls, sampled_ns; /* each times its weight */
};

struct trace_process {
    struct trace_header header;
    const char *path;
    const char *label; /* for people, as in "rank 3" or "solver 4711"; unique in the trace */
    ARRAY(struct trace_property) properties; /* "program", "command", ... */
    ARRAY(uint32_t) names;                   /* the file's ids -> indexes of the trace's names */
    ARRAY(uint32_t) looked_up;               /* the ids whose names came from its binaries */
    ARRAY(struct trace_sampling) samplings;  /* by id */
    double ns_per_tick;
    int64_t start;
    int64_t anchor_time;           /* of the header's `first` */
    uint64_t clock_uncertainty_ns; /* against rank 0; 0 if it was not measured */
    int64_t clock_offset_ns;       /* by how much its clock was ahead */
    double clock_drift;            /* and the fraction by which it was faster */
    uint32_t job;                  /* of a rank: equal for those of one MPI_COMM_WORLD */
    uint32_t partition;            /* the one that it belongs to; see trace_open_partition */
    bool truncated, is_packed;
    bool replaced;                       /* by exec: a later file has the same pid */
    int64_t end;                         /* its exit, or else the last time known */
    uint32_t first_thread, thread_count; /* its threads, unless the trace is being followed */
    struct trace_file *file;             /* the reader's own */
};

/* The sums of one tally. A name may have several. Unless the trace is being followed, open calls
 * count until its end. */
struct trace_total {
    uint32_t name;
    bool is_estimate;
    bool around_samples; /* `self_ns` has the time of detail that was left out */
    uint64_t calls, unfinished, total_ns, self_ns;
    uint64_t min_ns, max_ns; /* `min_ns` is UINT64_MAX if they are not known */
    int64_t running_since;   /* if it is the innermost open region; else 0 */
};

struct trace_traffic {
    int32_t peer;
    uint64_t messages, bytes;
};

struct trace_thread {
    uint32_t process;
    int32_t tid;
    const char *label;                   /* for people; unique in the process */
    uint64_t dropped;                    /* events */
    ARRAY(struct trace_total) tallies;   /* of all its regions, in a summary or if it was thinned */
    ARRAY(struct trace_traffic) traffic; /* what it sent, in a summary */
    ARRAY(struct trace_count) counts;    /* of the counters that its regions have read */
    int64_t start, end;                  /* none of its events lies outside */
    struct trace_stream *stream;         /* the reader's own */
};

/* Ranks `first` to `last` of a job of `ranks` have no file. */
struct trace_missing {
    uint32_t job;
    int32_t ranks, first, last;
};

/* Processes are sorted by rank (those without come last) and then by start, and threads by process
 * and then by start. There may be none of either, if every file was cut short. */
struct trace {
    const char *path; /* as it was opened */
    ARRAY(struct trace_name) names;
    ARRAY(struct trace_process) processes;
    ARRAY(struct trace_thread) threads;
    ARRAY(struct trace_missing) missing; /* by job and rank; none while it is being followed */
    uint64_t bytes;
    int64_t end; /* no event is later */
    struct trace_partition {
        uint32_t first_process, processes, first_thread, threads;
    } partition; /* all of them, but after trace_open_partition */
};

/* Begins and ends always balance: the reader ends what is still open when a thread's events run
 * out, with END_UNFINISHED. A thread's times never decrease. */
struct trace_event {
    int64_t time;
    uint8_t type;  /* enum trace_type, or one that only an adapter's analysis knows */
    uint8_t flags; /* as stored */
    bool implied;  /* by another's record, so it has cost no probe */
    uint32_t thread;
    uint32_t name;  /* index of the trace's names, where the type has one; an end has its begin's */
    uint32_t depth; /* open regions around it */
    union {
        int64_t begin;    /* TRACE_END: the time of its begin */
        uint64_t id;      /* TRACE_SPAN_* */
        double value;     /* TRACE_VALUE */
        int64_t sample;   /* TRACE_SAMPLE */
        int64_t duration; /* TRACE_STALL, which ends now; TRACE_GAP, which starts now */
    };
    const void *payload; /* as stored, 4-byte aligned; valid until the cursor's next event */
    uint32_t payload_size;
};

/* The file and the cause of this thread's latest failure. */
const char *trace_error(void);

/* `path` is a trace's folder, or one of its files. Of a running program, it gives what has been
 * written so far, and the same to every cursor. */
int trace_open(const char *path, struct trace **trace);

/* The same for some files, such as those of samples, which are no part of a folder's trace. */
int trace_open_files(char *const *paths, size_t count, struct trace **trace);

void trace_close(struct trace *trace);

/* trace_open in two steps, for `count` processes that split an analysis, of which the caller is
 * number `own`. First each skims a part of the files into a digest, from malloc. Then each opens
 * the trace from all the digests, joined in order.
 *
 * It can then read any events, but has the tallies only of its own partition. The partitions are
 * runs of neighbouring processes, with about equal bytes. */
int trace_digest(const char *path, uint32_t own, uint32_t count, char **digest, size_t *size);
int trace_open_partition(const char *path, uint32_t own, uint32_t count, char *digests, size_t size,
                         struct trace **trace);

/* As trace_open, for a trace that grows. Each trace_refresh appends the new names, processes and
 * threads, and lets the threads' cursors go on from where they returned 0. Open regions stay open,
 * and times are those of CLOCK_REALTIME. The folder may still be empty. */
int trace_follow(const char *path, struct trace **trace);
int trace_refresh(struct trace *trace);

/* What makes weighted sums agree with the exact calls and times of their parallel region. */
struct trace_scale {
    double calls, time;
    bool is_estimate;
    bool misses_time; /* most of it lay where nothing like it was sampled, and is in no estimate */
};

/* `sample` is the id in an OPENMP_WEIGHT. */
struct trace_scale trace_scale_of(const struct trace_process *process, uint32_t sample);

/* The time that is in no estimate, where `misses_time` is set; else 0. */
double trace_missed_ns(const struct trace_process *process, uint32_t sample);

/* Only the header of one file, with no message. False if it has none yet. */
bool trace_peek(const char *path, struct trace_header *header);

/* The first binary whose names could not be looked up, or NULL. */
const char *trace_changed_binary(const struct trace *trace);

/* The last value of `key`, or NULL. */
const char *trace_property(const struct trace_process *process, const char *key);

/* For an id in an adapter's payload: its index of the trace's names, or TRACE_NO_NAME. */
static inline uint32_t trace_name_of(const struct trace_process *process, uint32_t id)
{
    return id < process->names.count ? process->names.items[id] : TRACE_NO_NAME;
}

/* Whether it was killed, left through _exit or an untraced exec, or is still running. */
static inline bool trace_is_unfinished(const struct trace_process *process)
{
    return !process->header.end_ticks && !process->replaced;
}

/* Whether recording was paused at any time, or kinds were switched while it ran. */
static inline bool trace_was_paused(const struct trace_process *process)
{
    return process->header.control >= CONTROL_EPOCH || process->header.control & CONTROL_PAUSED;
}

/* Gives a line for each kind of thing that a user must know: truncated files, killed processes,
 * pauses, dropped events, thinning, missing ranks. */
typedef void trace_notice(const char *format, ...) __attribute__((format(printf, 1, 2)));
void trace_give_notices(const struct trace *trace, trace_notice *notice);
void trace_tell_later_runs(const struct trace *trace, trace_notice *notice);

/* A clause such as "events were dropped", or NULL if nothing was lost. */
const char *trace_why_incomplete(const struct trace *trace);

/* Has `progress` called as cursors go on, with how many times over they have read the partition. */
void trace_watch(struct trace *trace, void (*progress)(double passes));

/* What a cursor reads. */
struct trace_selection {
    uint64_t types;            /* a sum of TRACE_TYPE(type) */
    const uint32_t *processes; /* NULL for all */
    uint32_t process_count;
    const struct trace_clock *clocks; /* by process; NULL leaves the times as they are */

    /* Unless `to` is 0, the cursor skips the chunks that lie outside these times. A region that is
     * open across the edge begins or ends somewhere beyond it. */
    int64_t from, to;
};

#define EVERYTHING ((struct trace_selection){.types = ALL_TYPES})

/* Any number of cursors may be open at once, over any number of files. Opening one gives NULL when
 * memory runs out. */
struct trace_cursor;

/* The events of all the selected threads in time order. Equal times go by thread. */
struct trace_cursor *trace_read(struct trace *trace, struct trace_selection selection);

struct trace_cursor *trace_read_thread(struct trace *trace, uint32_t thread, uint64_t types);

/* Before the first event of a thread's cursor: as `clocks` of a selection. */
void trace_cursor_correct(struct trace_cursor *cursor, struct trace_clock clock);

/* Returns 1, or 0 after the last event, or -EBADMSG for a corrupt trace. */
int trace_next(struct trace_cursor *cursor, struct trace_event *event);

void trace_cursor_close(struct trace_cursor *cursor);
