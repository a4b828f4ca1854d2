/* For how many calls one stands, where a budget has left others out. */
#pragma once

#include "analysis/pass.h"

struct weight {
    double calls, time; /* 0 between slices */
    bool is_estimate, misses_time;
};

#define EXACT ((struct weight){1, 1, false, false})

/* Of one thread. All zero at first. */
struct weighing {
    bool is_weighted;
    struct weight weight;
    uint32_t task; /* the depth + 1 of the implicit task with whose end the weight does */
};

/* Give it each OPENMP_WEIGHT, begin and end. That of a begin comes before the next function. */
static inline void weighing_follow(struct weighing *weighing, const struct trace *trace,
                                   const struct trace_event *event)
{
    struct openmp_weight given;

    if (event->type == OPENMP_WEIGHT && PAYLOAD(event, &given)) {
        struct trace_scale scale =
            trace_scale_of(process_of_thread(trace, event->thread), given.sample);
        weighing->is_weighted = true;
        weighing->weight =
            (struct weight){given.teams * scale.calls, given.teams * scale.time,
                            scale.is_estimate || given.teams != 1, scale.misses_time};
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
    return weighing->is_weighted && weighing->weight.calls &&
                   openmp_is_detail(name->kind, name->text)
               ? weighing->weight
               : EXACT;
}
