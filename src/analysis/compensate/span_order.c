#include "analysis/compensate/span_order.h"

#include "analysis/pass.h"

#define CREATION UINT32_MAX /* in place of a span's name */

enum {
    ENDS_KEPT = 1 << 14 /* an id that has rested for longer is taken to be new */
};

struct ended_span {
    uint64_t name, id, wait_group;
};

#define ONLY_ORDER ((struct tie){.slack = INFINITY})

static void follow(struct span_order *order, uint32_t name, uint64_t id, struct tie how,
                   struct batch *batch)
{
    const uint64_t *wait_group = tare_map_find(&order->wait_groups, name, id);

    if (!wait_group)
        return;
    *PUSH(&batch->ties) =
        (struct tie){TIE_FOLLOWS, .partition = partitions.own, .wait_group = *wait_group,
                     .partner = how.partner, .slack = how.slack};
    *PUSH(&batch->ties) = (struct tie){TIE_REMOVES, .partition = partitions.own,
                                       .wait_group = *wait_group, .slack = 0};
    tare_map_remove(&order->wait_groups, name, id);
}

static uint64_t lead(struct span_order *order, uint32_t process, uint32_t name, uint64_t id,
                     struct batch *batch)
{
    uint64_t wait_group = *map_at(&order->wait_groups, name, id) =
        wait_group_key(WAIT_GROUP_OF_SPAN, process, ++order->named);

    *PUSH(&batch->ties) = (struct tie){TIE_ARRIVES, .partition = partitions.own,
                                       .wait_group = wait_group, .crowd = 0};
    return wait_group;
}

static void keep_end(struct span_order *order, struct ended_span ended, struct batch *batch)
{
    struct ended_span *oldest = AT(&order->ended, order->ends++ % ENDS_KEPT);
    const uint64_t *wait_group = tare_map_find(&order->wait_groups, oldest->name, oldest->id);

    if (wait_group && *wait_group == oldest->wait_group) {
        *PUSH(&batch->ties) = (struct tie){TIE_REMOVES, .partition = partitions.own,
                                           .wait_group = *wait_group, .slack = 0};
        tare_map_remove(&order->wait_groups, oldest->name, oldest->id);
    }
    *oldest = ended;
}

/* A thread that takes a task has had nothing else to do since its previous event. The trace has no
 * dependences, so a task that has ended meanwhile is taken to be one. */
static double start_task(struct span_order *order, const struct trace_event *event, double previous,
                         struct batch *batch)
{
    uint64_t id = event->id;
    const uint64_t *created = tare_map_find(&order->created, id, 0);
    struct point before = order->last_task;

    if (!created)
        return -INFINITY;
    double time = (double)(int64_t)*created;
    tare_map_remove(&order->created, id, 0);
    follow(order, CREATION, id, (struct tie){.partner = time, .slack = NAN}, batch);
    if (!is_known(before) || thread_of(before) == event->thread ||
        before.time <= greatest(time, previous))
        return time;
    *PUSH(&batch->ties) = tie_to_lane(TIE_FOLLOWS_LOOSELY, before);
    return before.time;
}

double span_order_add(struct span_order *order, const struct trace *trace,
                      const struct trace_event *event, double previous, struct batch *batch)
{
    uint32_t process = trace->threads.items[event->thread].process;
    uint64_t id;

    if (event->type == OPENMP_CREATION && PAYLOAD(event, &id)) {
        follow(order, CREATION, id, ONLY_ORDER, batch);
        lead(order, process, CREATION, id, batch);
        *map_at(&order->created, id, 0) = event->time;
    }
    if (!is_type(event->type, SPAN_TYPES))
        return -INFINITY;
    bool is_task = trace->names.items[event->name].kind == KIND_OMP_TASK;
    double partner = is_task ? start_task(order, event, previous, batch) : -INFINITY;
    follow(order, event->name, event->id, ONLY_ORDER, batch);
    if (event->type == TRACE_SPAN_BEGIN)
        lead(order, process, event->name, event->id, batch);
    else if (is_task) /* its id is never used again */
        order->last_task = point_at((double)event->time, event->thread, 1);
    else
        keep_end(order,
                 (struct ended_span){event->name, event->id,
                                     lead(order, process, event->name, event->id, batch)},
                 batch);
    return partner;
}

void span_order_free(struct span_order *order)
{
    tare_map_free(&order->wait_groups);
    tare_map_free(&order->created);
    free(order->ended.items);
}
