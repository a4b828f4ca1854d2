/* Gives the edges of one reading to several consumers, none of which needs arrivals or joins. */
#pragma once

#include "analysis/edges/edge.h"

/* All zero is none. */
struct fan_out {
    struct edge_consumer consumers[4];
    size_t count;
};

static inline void fan_out_add(struct fan_out *fan_out, struct edge_consumer consumer)
{
    fan_out->consumers[fan_out->count++] = consumer;
}

struct edge_consumer fan_out_consumer(struct fan_out *fan_out);
