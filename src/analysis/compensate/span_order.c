#include "analysis/compensate/span_order.h"

#include "analysis/pass.h"

#define CREATION UINT32_MAX /* in place of a span's name */

enum {
    ENDS_KEPT = 1 << 14 /* an id that has rested for longer is taken to be new */
};

struct ended_span {
    uint64_t name, id, gate;
};

static void follow(struct span_order *order, uint32_t name, uint64_t id, struct batch *batch)
{
    const uint64_t *gate = tare_map_find(&order->gates, name, id);

    if (!gate)
        return;
    *PUSH(&batch->ties) = (struct tie){TIE_FOLLOWS, shares.own, *gate, .slack = INFINITY};
    *PUSH(&batch->ties) = (struct tie){TIE_REMOVES, shares.own, *gate, .slack = 0};
    tare_map_remove(&order->gates, name, id);
}

static uint64_t lead(struct span_order *order, uint32_t process, uint32_t name, uint64_t id,
                     struct batch *batch)
{
    uint64_t gate = *map_at(&order->gates, name, id) =
        gate_key(GATE_OF_SPAN, process, ++order->named);

    *PUSH(&batch->ties) = (struct tie){TIE_ARRIVES, shares.own, gate, .crowd = 0};
    return gate;
}

static void keep_end(struct span_order *order, struct ended_span ended, struct batch *batch)
{
    struct ended_span *oldest = AT(&order->ended, order->ends++ % ENDS_KEPT);
    const uint64_t *gate = tare_map_find(&order->gates, oldest->name, oldest->id);

    if (gate && *gate == oldest->gate) {
        *PUSH(&batch->ties) = (struct tie){TIE_REMOVES, shares.own, *gate, .slack = 0};
        tare_map_remove(&order->gates, oldest->name, oldest->id);
    }
    *oldest = ended;
}

void span_order_add(struct span_order *order, const struct trace *trace,
                    const struct trace_event *event, struct batch *batch)
{
    uint32_t process = trace->threads.items[event->thread].process;
    uint64_t id;

    if (event->type == OPENMP_CREATION && PAYLOAD(event, &id)) {
        follow(order, CREATION, id, batch);
        lead(order, process, CREATION, id, batch);
    }
    if (!is_type(event->type, SPAN_TYPES))
        return;
    bool is_task = trace->names.items[event->name].kind == KIND_OMP_TASK;
    if (is_task)
        follow(order, CREATION, event->id, batch);
    follow(order, event->name, event->id, batch);
    if (event->type == TRACE_SPAN_BEGIN)
        lead(order, process, event->name, event->id, batch);
    else if (!is_task) /* a task's id is never used again */
        keep_end(order,
                 (struct ended_span){event->name, event->id,
                                     lead(order, process, event->name, event->id, batch)},
                 batch);
}

void span_order_free(struct span_order *order)
{
    tare_map_free(&order->gates);
    free(order->ended.items);
}
