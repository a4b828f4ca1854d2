/* Counters that regions read at their begin and end: how a file describes them, how their sums are
 * added up, and which figures are shown. Both the analysis and TARE_REPORT use it.
 *
 * Ownership: texts are returned by value, and only counter_role and counter_parse may use malloc.
 * Threads: any. TARE_REPORT calls the rest at exit, which may be in a signal handler. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/source.h"
#include "format/format.h"

/* A file has one for each counter, in the order of their numbers. */
#define COUNTER_PROPERTY "counter"

enum {
    REGION_COUNTERS_MAX = 64
};

/* Whose doings a counter counts. */
enum counter_scope {
    SCOPE_THREAD,
    SCOPE_PROCESS,
    SCOPE_NODE
};

/* What the ratios need to know. */
enum counter_role {
    COUNTS_OTHER,
    COUNTS_CYCLES,
    COUNTS_INSTRUCTIONS,
    COUNTS_CPU_TIME
};

struct trace_counter {
    char name[TARE_EVENT_NAME_MAX + 1], unit[32];
    enum counter_scope scope;
    uint64_t renewal_ns; /* if not 0, its value moves only this often */
    uint64_t files; /* a hash that tells a node's counters of one name apart, as those of `local` */
    enum counter_role role;
};

/* What the counter of this name counts. */
enum counter_role counter_role(const char *name);

const char *scope_name(enum counter_scope scope);

/* As the value of a COUNTER_PROPERTY. */
void counter_format(char text[TRACE_TEXT_MAX + 1], const struct trace_counter *counter);
bool counter_parse(struct trace_counter *counter, const char *text);

/* More flags of a status, beside `enum tare_status`. Files hold only the first three. */
enum {
    COUNT_STOPPED = 16,      /* it was switched off, or had to give way to other events */
    COUNT_LATE = 32,         /* it was read some time after the region's end */
    COUNT_PARTIAL = 64,      /* some calls are not counted */
    COUNT_OVERLAPPING = 128, /* threads were in the region at once, and only one is counted */
    COUNT_CACHED = 256,      /* its value moves only now and then; see `renewal_ns` */

    /* A reading with one of these has no value. */
    READING_IS_VOID = TARE_SATURATED | TARE_READ_FAILED | COUNT_PARTIAL,

    /* With one of these, it is not known how far the counter has risen since the reading before. */
    READING_FOLLOWS_GAP = TARE_STALE | COUNT_STOPPED,

    COUNT_LACKS_RISE = READING_IS_VOID | READING_FOLLOWS_GAP,
    COUNT_IS_LOWER_BOUND = COUNT_LACKS_RISE | COUNT_OVERLAPPING,
};

/* What a region's calls have added to one counter. */
struct trace_count {
    uint32_t name, counter;
    unsigned status, self_status;
    bool can_move;       /* on some thread, calls are long enough for a counter that is cached */
    uint64_t calls;      /* whose rise is known */
    int64_t total, self; /* `self` is without the regions inside it that read counters */
    int64_t overhead;    /* the part of `total` that reading has caused */
    uint64_t ns;         /* in which `total` has risen; for a thread's counter, without tare's */
    int64_t first, last; /* no call lies outside these times */
};

/* Its times are the tally's ticks. */
struct trace_count count_of_tally(const struct trace_tally *tally);

/* For counts of different things. `sum` may be all zero. */
void count_add(struct trace_count *sum, const struct trace_count *more);

/* For the counts of two threads of one process or node, which may both have seen the same rise. */
void count_add_thread(struct trace_count *sum, const struct trace_count *more,
                      enum counter_scope scope);

/* Says that calls are missing from it, unless its status already says why. */
void count_mark_partial(struct trace_count *count);

/* The same if its region has had more `calls` than it has counted. */
void count_compare_calls(struct trace_count *count, uint64_t calls);

/* What is shown of a count. NAN is absent. */
struct count_figures {
    long double value, self, corrected;
    double per_second, watts, cpu_per_wall, per_cycle;
    unsigned status;
    bool is_too_short; /* the counter cannot move within a call */
};

/* `cycles` is the count of cycles in the same calls, or NULL. */
struct count_figures count_figures(const struct trace_counter *counter,
                                   const struct trace_count *count,
                                   const struct trace_count *cycles);

struct count_text {
    char text[128];
};

/* For people. Each is empty if there is nothing to say. */
struct count_text status_words(unsigned status);
struct count_text status_note(unsigned status); /* the words, and whether it is a lower bound */
struct count_text ratio_text(const char *unit, const struct count_figures *figures);
