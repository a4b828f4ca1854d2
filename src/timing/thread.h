/* A thread's stack of open regions and its totals. Only the thread itself writes them. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "record/recorder.h"
#include "timing/lock.h"
#include "timing/overlap.h"
#include "timing/polls.h"
#include "timing/registry.h"
#include "timing/slices.h"
#include "timing/timed_calls.h"

/* One region on one thread. It never moves. */
struct usage {
    uint32_t control_mask;
    uint32_t begin_word; /* 0 if the handle is too large for the one-word form */
    struct totals totals;
    struct trace_tally *tally; /* the latest of `tallies` */
    bool is_detail, is_missed, thinned;
    tare_region_t region;
    uint64_t begun;
    struct tally_link *tallies;

    /* For slices.c: what its latest stretch with detail cost, and from what length that is little.
     */
    struct trace_tally *sampling;
    uint64_t detail_probes, long_ticks;

    bool reads;                                /* counters; see readings.h */
    struct trace_tally **counts;               /* by counter, once it has read them */
    uint64_t outermost_calls, outermost_ticks; /* that have read */
    bool is_reading, counts_in_budget;

    struct usage *next;
};

/* Bits of a frame's key above the handle. With any of them, an end leaves the hot path. */
#define FRAME_SILENT (UINT64_C(1) << 32)    /* switched off: only its place on the stack is kept */
#define FRAME_UNTRACED (UINT64_C(2) << 32)  /* timed, but thinned out of the trace */
#define FRAME_EDGE (UINT64_C(4) << 32)      /* the bottom, or all the regions that found no room */
#define FRAME_NO_TOTALS (UINT64_C(8) << 32) /* only traced, by inline.h: it has just its key */
#define FRAME_READS (UINT64_C(16) << 32)    /* it has read counters */

/* An end sets the totals from what its begin saw, and does not add to them. That overwrites what
 * recursive calls added meanwhile, so nothing is counted twice. */
struct frame {
    uint64_t key;
    struct usage *usage;
    uint64_t start;
    uint64_t covered, total, probes; /* at the begin */

    /* Only if the thread keeps tallies. */
    struct trace_tally *tally; /* may be NULL */
    uint32_t outer;            /* the depth of the next frame that has one */
    uint16_t weight;
    bool is_outermost; /* of those with this tally */
};

/* Which code a probe runs. Any other value is the stack address of a probe that is under way, which
 * tells a signal handler's probe to stand back. */
enum probe_mode {
    PROBE_TOTALS,            /* totals */
    PROBE_EVENTS,            /* events, from which a reader gets the totals */
    PROBE_TOTALS_AND_EVENTS, /* totals and events */
    PROBE_TALLIES,           /* tallies */
    PROBE_FENCED,            /* traced, in a burst of overlap.h */
    PROBE_GENERAL,
    PROBE_OFF,
};

struct thread {
    volatile uintptr_t probe_mode;
    struct frame *top, *limit;
    struct usage **quick_usages; /* as `usages`, without those that read counters */
    uint32_t usage_count;
    uint32_t inline_names;  /* the handles up to this one are defined, and begin in one word */
    uint32_t defined_names; /* as far as it knows */
    uint32_t *control;
    uint64_t covered; /* ticks inside regions that have ended, each tick counted once */
    uint64_t ends;
    struct frame *bottom;
    uint32_t running;    /* the depth of the innermost frame with a tally */
    uint64_t upkeep_due; /* see tracing_upkeep */
    struct budget budget;
    struct recording recording;

    struct usage **usages;     /* by handle */
    uint64_t late_ticks;       /* see known_late */
    struct readings *readings; /* NULL until it has counters */
    enum probe_mode usual_mode;
    bool started, exit_deferred;
    bool traced; /* it has a part in a file, with events or tallies or both */
    bool writes_events, keeps_tallies;
    bool has_no_team_log, has_no_room_for_tallies, has_tried_counters;
    uint64_t excess; /* open regions that found no room on the stack */
    struct usage *first_usage;
    uint64_t stall, stall_end; /* tare's own time that the trace has yet to be told of */
    uint64_t flush_due;
    uint64_t omitted_after; /* see omissions.h */
    struct overlap overlap;
    struct timed_calls timed[TRACE_ADAPTERS];
    struct polls polls;
    struct slices slices;
    struct trace_tally outside; /* of the bottom frame */
    struct trace_tally **peers; /* by their tallies' names */
    size_t peer_count;
    struct arena memory;
    struct thread *next, **link;
    unsigned holders;
    unsigned forks; /* each one zeroes the totals */
};

/* Never NULL: before its first probe a thread has a stand-in, whose mode is the general one. */
extern THREAD_LOCAL struct thread *tare_this_thread;

/* Stands in while probes must be skipped. */
extern struct thread closed_thread;

/* The calling thread's state, made if need be, or NULL. */
struct thread *thread_attach(void);

/* Keeps a thread's totals readable after it has exited. */
struct thread *thread_hold(void);
void thread_release(struct thread *thread);

/* For the calling thread. Both return NULL or false when memory or the limit is reached. */
struct usage *thread_add_usage(struct thread *thread, struct region *region);
bool thread_grow_stack(struct thread *thread);

/* Writes the frames that are free, so that their first use does not fault. */
void thread_touch_stack(struct thread *thread);

/* From any thread, with no lock. A probe that is under way may show in part. */
struct totals thread_totals(const struct thread *thread, tare_region_t region);

/* The rest is for a caller that holds the lock. */
struct thread *threads_first(void);

/* Adds a running thread's totals to `sums`, by handle. Its open regions count as cut short. */
void thread_add_totals(const struct thread *thread, struct totals *sums);

/* Leaves the thread's totals in the registry, and gives up its memory. */
void thread_detach(struct thread *thread);

/* In the child of a fork: only this thread lives on, with nothing measured. */
void threads_restart(void);
