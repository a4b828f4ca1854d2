/* Gives the edges of one pass to several consumers. Each must have `restart` and `edge`, and
 * neither `arrival` nor `joined`.
 *
 * Ownership: it allocates nothing. The struct must last as long as the consumer that is made of it.
 * Threads: as in edge.h. */
#pragma once

#include <assert.h>

#include "analysis/edges/edge.h"

/* All zero is none. */
struct fan_out {
    struct edge_consumer consumers[4];
    size_t count;
};

static inline void fan_out_add(struct fan_out *fan_out, struct edge_consumer consumer)
{
    assert(fan_out->count < COUNT_OF(fan_out->consumers));
    assert(consumer.restart && consumer.edge && !consumer.arrival && !consumer.joined);
    fan_out->consumers[fan_out->count++] = consumer;
}

struct edge_consumer fan_out_consumer(struct fan_out *fan_out);
