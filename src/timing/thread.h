/* The state of one thread: its stack of open regions, its totals, and its part of the trace.
 *
 * A probe is one call that measures, such as tare_begin or tare_end. It starts by loading the
 * thread's `probe_mode`. That one word answers two questions, so that the usual probe needs one
 * comparison:
 *
 * 1. Which code should run? Between probes, the word is an `enum probe_mode`, such as PROBE_TOTALS,
 * and the probe runs code that is compiled for just that mode.
 *
 * 2. Is another probe under way on this thread? That happens when a signal interrupts a probe, and
 * its handler calls one too. So each probe first overwrites the word with the address of its own
 * stack frame (probe_enter), and last stores a mode again (probe_leave). Every address is larger
 * than PROBE_OFF. The handler's probe finds no mode there, leaves the half-changed state alone, and
 * counts its event as lost.
 *
 * The mark is an address, and not just a flag, because a handler may leave by siglongjmp. The
 * interrupted probe then never ends, and the mark stays. So a probe that finds a mark compares it
 * with its own stack address. If its own is deeper by at least a signal frame, or lies on the
 * alternate signal stack, it may be inside a handler, and it gives way as above. Otherwise the
 * marked probe was abandoned, and the new one repairs the state and goes on.
 *
 * Ownership: a thread's state lies in its own arena, which is released when the thread has exited
 * and no event set refers to it.
 * Threads: the thread itself writes it, from signal handlers too. Others read its totals, and write
 * only under the lock, in tare_act_for and when the process exits. */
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

/* What one thread knows of one region. It never moves. */
struct usage {
    uint32_t control_mask; /* the bits of the control word that switch it off */
    uint32_t begin_word;   /* 0 if the handle is too large for the one-word form */
    struct totals totals;
    struct trace_tally *tally; /* the latest of `tallies` */
    bool is_detail;            /* see openmp_is_detail */
    bool needs_omission;       /* see omissions.h */
    bool thinned;              /* only some of its calls are traced */
    tare_region_t region;
    uint64_t begun; /* calls, if it is thinned */
    struct tally_link *tallies;

    /* For slices.c: the sums of its teams, what the latest with detail cost in probes, and how long
     * a team must be for that cost to be small. */
    struct trace_tally *sampling;
    uint64_t detail_probes, long_ticks;

    bool reads;                                /* it reads counters; see readings.h */
    struct trace_tally **counts;               /* by counter, once it has read them */
    uint64_t outermost_calls, outermost_ticks; /* of the calls that have read them */
    bool is_reading;                           /* such a call is open */
    bool counts_in_budget;

    struct usage *next;
};

/* The low half of a frame's key is the region's handle, and these flags are the high half. So one
 * comparison with the handle tells an end both that it matches and that nothing is unusual. */
#define FRAME_SILENT (UINT64_C(1) << 32)    /* switched off: only its place on the stack is kept */
#define FRAME_UNTRACED (UINT64_C(2) << 32)  /* timed, but thinned out of the trace */
#define FRAME_SENTINEL (UINT64_C(4) << 32)  /* the bottom, or all the regions that found no room */
#define FRAME_NO_TOTALS (UINT64_C(8) << 32) /* only traced, by inline.h: it has just its key */
#define FRAME_READS (UINT64_C(16) << 32)    /* it has read counters */

/* One open region. Its end sets the totals from what its begin saw, and does not add to them. That
 * overwrites what recursive calls added meanwhile, so nothing is counted twice. */
struct frame {
    uint64_t key;
    struct usage *usage;
    uint64_t start;
    uint64_t covered, total, probes; /* of the thread and the totals at the begin; see frames.h */

    /* Only if the thread keeps tallies. */
    struct trace_tally *tally; /* may be NULL */
    uint32_t outer;            /* the depth of the next frame that has one */
    uint16_t weight;           /* the calls for which this one stands; see slices.h */
    bool is_outermost;         /* of those with this tally */
};

/* Which code a probe runs. Totals are sums in memory, for PAPI and TARE_REPORT. Events are records
 * in the trace. Tallies are sums in the trace's file.
 *
 * The order matters: all modes up to PROBE_FENCED read the processor's counter directly. */
enum probe_mode {
    PROBE_TOTALS,            /* there is no trace */
    PROBE_EVENTS,            /* traced, and nothing in the program can ask for totals */
    PROBE_TOTALS_AND_EVENTS, /* traced, and something can */
    PROBE_TALLIES,           /* the trace is a summary */
    PROBE_FENCED,            /* traced, while overlap.h measures what probes cost */
    PROBE_GENERAL,           /* the slow code of general.h, which handles every case */
    PROBE_OFF,               /* probes are skipped, and counted as lost */
};

/* The fields that every probe needs come first. */
struct thread {
    volatile uintptr_t probe_mode; /* an enum probe_mode, or a stack address; see above */
    struct frame *top, *limit;     /* a begin finds room while `top` is below `limit` */
    struct usage **quick_usages;   /* as `usages`, without those that read counters */
    uint32_t usage_count;
    uint32_t inline_names;  /* the handles up to this one are defined, and begin in one word */
    uint32_t defined_names; /* how many names the file has, as far as this thread knows */
    uint32_t *control;      /* the word by which measurement is paused, or kinds switched off */
    uint64_t covered;       /* ticks inside regions that have ended, each tick counted once */
    uint64_t ends;          /* of regions so far, from which totals get their `probes` */
    struct frame *bottom;   /* a FRAME_SENTINEL below the outermost region */
    uint32_t running;       /* the depth of the innermost frame with a tally */
    uint64_t upkeep_due;    /* see tracing_upkeep */
    struct budget budget;
    struct recording recording;

    struct usage **usages;      /* by handle */
    uint64_t late_ticks;        /* see known_late */
    struct readings *readings;  /* NULL until it has counters */
    enum probe_mode usual_mode; /* what `probe_mode` returns to after anything unusual */
    bool started, exit_deferred;
    bool traced; /* it has a part in a file, with events or tallies or both */
    bool writes_events, keeps_tallies;
    bool has_no_team_log, has_no_room_for_tallies, has_tried_counters;
    uint64_t excess; /* open regions that found no room on the stack */
    struct usage *first_usage;
    uint64_t stall, stall_end; /* tare's own ticks that are not recorded yet, and their end */
    uint64_t flush_due;        /* when a file that is not mapped is next stored */
    uint64_t omitted_after;    /* see omissions.h */
    struct overlap overlap;
    struct timed_calls timed[TRACE_ADAPTERS];
    struct polls polls;
    struct slices slices;
    struct trace_tally outside; /* of the bottom frame */
    struct trace_tally **peers; /* by their tallies' names */
    size_t peer_count;
    struct arena memory;
    struct thread *next, **link; /* in the list of all threads; `*link` points to this one */
    unsigned references;         /* its own, and one for each thread_retain */
    unsigned forks;              /* each one zeroes the totals */
};

/* Never NULL. Before its first probe, a thread points to a placeholder in PROBE_GENERAL, so the hot
 * path needs no test for a first use. */
extern THREAD_LOCAL struct thread *tare_this_thread;

/* A placeholder in PROBE_OFF, for tare_this_thread while probes must be skipped. */
extern struct thread disabled_thread;

/* The calling thread's state, made if need be, or NULL. */
struct thread *thread_attach(void);

/* As thread_attach, and keeps the totals readable until thread_release, even if the thread
 * exits. */
struct thread *thread_retain(void);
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
