/* Sums the samples that `tare record` has taken of counters at intervals. A counter's rise between
 * two samples is attributed to the regions that were open on its node meanwhile, each by the
 * fraction of the interval for which it was open. Threads that are in one region at once count
 * once.
 *
 * Ownership: the caller owns the struct, and counters_free releases what counters_read has put in
 * it.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/pass.h"
#include "base/source.h"

/* One counter of one sampling process. */
struct counter_series {
    uint32_t process, name;
    uint64_t samples;
    size_t order; /* among its process's */
    int64_t first_time, last_time, last, min, max;
    double sum;
    int status, last_status; /* of all samples, and of the last */
};

/* All zero at first. */
struct counters {
    ARRAY(struct counter_series) series;
    struct tare_map rises; /* region's name, counter's name -> the bits of a double; NAN if a part
                               was not measured */
    double interval;       /* the mean ns between two samples, of the slowest series */
};

/* Every partition calls it and reads some of the nodes, and the root gets the sums of all. */
int counters_read(struct counters *counters, struct trace *trace);
void counters_free(struct counters *counters);

/* Whether the rise between two samples with these statuses was measured. A counter that fails keeps
 * its old value, and jumps when it recovers. TARE_STALE stays set, so it spoils only the
 * rise in which it appears. */
static inline bool rise_is_known(int status_before, int status)
{
    return !((status_before | status) & TARE_READ_FAILED) && !(status & TARE_SATURATED) &&
           !(status & ~status_before & TARE_STALE);
}

static inline double double_of_bits(uint64_t bits)
{
    double value;

    __builtin_memcpy(&value, &bits, sizeof value);
    return value;
}

static inline enum counter_scope sampled_scope(const struct trace_name *counter)
{
    return counter->flags & NAME_PER_PROCESS ? SCOPE_PROCESS : SCOPE_NODE;
}
