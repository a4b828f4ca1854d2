/* Counters that a region reads at its begin and at its end. A reading is one look at all of them,
 * and a rise is the difference between two. The values at each open begin lie on a stack beside the
 * thread's frames, and the sums of the rises lie in tallies.
 *
 * Ownership: all of it lies in the thread's arena; counting.h sets it up.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include "timing/thread.h"
#include "timing/thread_counters.h"

/* An open region that reads counters. It has one `at` for each counter. */
struct reading_frame {
    struct usage *usage;
    uint32_t depth;    /* of its frame */
    bool is_outermost; /* of its region */
    uint64_t start;
    uint64_t spent, pairs, pair_ticks; /* the thread's, at the begin */
    struct value_at_begin {
        int64_t value;
        unsigned status; /* with all that has happened to the counter since */
    } at[];
};

struct counter_state {
    int64_t previous; /* as it was read */
    int64_t value;    /* without what rose during tare's rare work */
    int64_t recorded; /* the `value` of the latest record */

    /* By how much a thread's counter rises from a begin to its end, and over a whole pair. The time
     * of reading varies, so for a counter of time they are per tick of that. */
    double inner_cost, pair_cost;

    uint64_t renewal_ticks;
    uint16_t latest_status;     /* of the latest reading, without resets and gaps */
    uint16_t unrecorded_status; /* resets and gaps since the latest record */
    bool is_of_thread, is_of_time;
};

/* A thread's counters, and its open regions that read them. */
struct readings {
    struct thread_counters *open;
    counter_read *read;
    size_t count, frame_size;
    struct reading_frame *top; /* NULL if none is open */
    char *stack, *stack_end;

    bool is_busy;               /* so a signal handler's rare work must not read */
    bool is_excluding;          /* see readings_exclude */
    bool is_flagged;            /* a status or a `latest_status` is not 0 */
    bool has_unrecorded_status; /* an `unrecorded_status` is not 0 */

    uint64_t read_at;                  /* the time of the latest reading */
    uint64_t ended_at;                 /* that of its end, if it was for one; else 0 */
    uint64_t pairs;                    /* calls that have read and ended */
    uint64_t pair_ticks;               /* the sum of their `usual_ticks` */
    uint64_t spent;                    /* ticks that reading has taken */
    uint64_t unspent;                  /* those of the latest end, which lie after its region */
    uint64_t timed_ticks, usual_ticks; /* of a reading; see find_cost */
    uint32_t untimed, untimed_max;     /* begins until the next that is timed */
    uint64_t uncharged;                /* milliticks of reading; see readings_charge */
    uint64_t long_gap;                 /* ticks after which `may_be_closed` is true */
    uint64_t excluding_since;

    int64_t values[REGION_COUNTERS_MAX], before_exclusion[REGION_COUNTERS_MAX];
    uint16_t statuses[REGION_COUNTERS_MAX];
    struct counter_state counters[];
};

extern uint32_t plain_pair_milliticks; /* 0 unless TARE_REPORT needs it */

static inline size_t reading_record_size(size_t count)
{
    return sizeof(struct trace_reading) + count * sizeof(struct wide_rise);
}

static inline struct reading_frame *next_reading_frame(const struct readings *readings)
{
    return (void *)(readings->top ? (char *)readings->top + readings->frame_size : readings->stack);
}

static inline bool readings_have_room(const struct readings *readings)
{
    return (char *)next_reading_frame(readings) < readings->stack_end;
}

/* The rare cases of readings_inline.h. */
void readings_take_flagged(struct readings *readings, bool is_late);
void readings_record_wide(struct thread *thread, uint64_t now, unsigned flags, uint32_t ticks);
void readings_charge_budget(struct thread *thread, uint64_t ticks);

/* Gives up the reading of the top frame, if it has one, after a probe was cut off halfway. */
void readings_abandon(struct thread *thread);

/* The spare_stack_watcher. It reads the thread's own counters before and after tare's rare work,
 * and takes the difference out of them. */
bool readings_exclude(bool starts);
