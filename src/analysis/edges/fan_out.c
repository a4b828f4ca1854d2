#include "analysis/edges/fan_out.h"

static void restart(void *context)
{
    const struct fan_out *fan_out = context;

    for (size_t i = 0; i < fan_out->count; i++)
        fan_out->consumers[i].restart(fan_out->consumers[i].context);
}

static void give_edge(void *context, const struct edge *edge)
{
    const struct fan_out *fan_out = context;

    for (size_t i = 0; i < fan_out->count; i++)
        fan_out->consumers[i].edge(fan_out->consumers[i].context, edge);
}

static void give_gap(void *context, uint32_t process, enum gap gap)
{
    const struct fan_out *fan_out = context;

    for (size_t i = 0; i < fan_out->count; i++)
        if (fan_out->consumers[i].gap)
            fan_out->consumers[i].gap(fan_out->consumers[i].context, process, gap);
}

struct edge_consumer fan_out_consumer(struct fan_out *fan_out)
{
    struct edge_consumer all = {
        .context = fan_out, .restart = restart, .edge = give_edge, .gap = give_gap};

    for (size_t i = 0; i < fan_out->count; i++)
        all.needs_sites |= fan_out->consumers[i].needs_sites;
    return fan_out->count == 1 ? fan_out->consumers[0] : all;
}
