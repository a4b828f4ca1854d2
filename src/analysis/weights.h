/* Under a budget, only some of a program's OpenMP teams are recorded in detail, and each of those
 * stands for several. Its weight is the factor by which its calls and times are to be multiplied.
 * This follows the weight through a thread's events.
 *
 * Ownership: it allocates nothing.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/pass.h"

struct weight {
    double calls, time; /* 0 in a team that is not recorded in detail */
    bool is_estimate;
    bool misses_time; /* as in struct trace_scale */
};

#define EXACT ((struct weight){.calls = 1, .time = 1})

/* Of one thread. All zero at first. */
struct weighing {
    bool is_weighted;
    struct weight weight;
    uint32_t task; /* the weight ends with the implicit task at this depth + 1; 0 before that */
};

/* Give it each OPENMP_WEIGHT, begin and end. For a begin, call it before weight_of. */
static inline void weighing_follow(struct weighing *weighing, const struct trace *trace,
                                   const struct trace_event *event)
{
    struct openmp_weight given;

    if (event->type == OPENMP_WEIGHT && PAYLOAD(event, &given)) {
        struct trace_scale scale =
            trace_scale_of(process_of_thread(trace, event->thread), given.sample);
        weighing->is_weighted = true;
        weighing->weight = (struct weight){.calls = given.teams * scale.calls,
                                           .time = given.teams * scale.time,
                                           .is_estimate = scale.is_estimate || given.teams != 1,
                                           .misses_time = scale.misses_time};
    } else if (!weighing->is_weighted) {
        return;
    } else if (event->type == TRACE_BEGIN && !weighing->task &&
               openmp_name_is(trace->names.items[event->name].text, OPENMP_IMPLICIT_TASK)) {
        weighing->task = event->depth + 1;
    } else if (event->type == TRACE_END && weighing->task == event->depth + 1) {
        *weighing = (struct weighing){0};
    }
}

static inline struct weight weight_now(const struct weighing *weighing)
{
    return weighing->is_weighted ? weighing->weight : EXACT;
}

/* Of a region that begins now. */
static inline struct weight weight_of(const struct weighing *weighing,
                                      const struct trace_name *name)
{
    if (weighing->is_weighted && weighing->weight.calls && openmp_is_detail(name->kind, name->text))
        return weighing->weight;
    return EXACT;
}
