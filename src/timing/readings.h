/* Counters that a region reads at its begin and its end. Their values lie on a stack beside the
 * thread's frames, and their sums in tallies. The caller is that thread, inside a probe. */
#pragma once

#include "timing/thread.h"
#include "timing/thread_counters.h"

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
    uint16_t edge_status; /* of the latest reading */
    uint16_t news;        /* resets and gaps since the latest record */
    bool is_of_thread, is_of_time;
};

struct readings {
    struct thread_counters *open;
    counter_read *read;
    size_t count, frame_size;
    struct reading_frame *top; /* NULL if none is open */
    char *stack, *stack_end;

    bool is_busy;      /* so a signal handler's rare work must not read */
    bool is_excluding; /* see readings_exclude */
    bool is_flagged;   /* a status or an `edge_status` is not 0 */
    bool has_news;

    uint64_t read_at, ended_at;        /* the second is 0 unless the latest reading was an end's */
    uint64_t pairs, pair_ticks;        /* the second is the sum of their `usual_ticks` */
    uint64_t spent, unspent;           /* ticks of reading; `unspent` lies after the latest end */
    uint64_t timed_ticks, usual_ticks; /* of a reading; see find_cost */
    uint32_t untimed, untimed_max;     /* begins until the next that is timed */
    uint64_t uncharged;                /* thousandths of those ticks; see readings_charge */
    uint64_t long_gap;                 /* ticks in which a program may open hundreds of files */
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

/* An spare_stack_watcher, which keeps what tare's rare work does out of the thread's own counters.
 */
bool readings_exclude(bool starts);
