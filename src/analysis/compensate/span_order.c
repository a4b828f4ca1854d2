#include "analysis/compensate/span_order.h"

#include "analysis/pass.h"

#define CREATION_NAME UINT32_MAX /* in place of a span's name */

enum {
    ENDS_KEPT = 1 << 14 /* an id that has ended before these is taken to be new */
};

struct ended_span {
    uint64_t name, id, wait_group;
};

static void remove_wait_group(struct span_order *order, uint32_t name, uint64_t id,
                              uint64_t wait_group, struct timestamp_batch *batch)
{
    *PUSH(&batch->actions) = (struct wait_action){
        .kind = ACTION_REMOVES, .partition = partitions.own, .wait_group = wait_group};
    tare_map_remove(&order->wait_groups, name, id);
}

/* Makes the latest event with this name and id, if there is one, a partner of the current one. */
static void follow(struct span_order *order, uint32_t name, uint64_t id, double partner,
                   double slack, struct timestamp_batch *batch)
{
    const uint64_t *wait_group = tare_map_find(&order->wait_groups, name, id);

    if (!wait_group)
        return;
    *PUSH(&batch->actions) = (struct wait_action){.kind = ACTION_FOLLOWS,
                                                  .partition = partitions.own,
                                                  .wait_group = *wait_group,
                                                  .partner = partner,
                                                  .slack = slack};
    remove_wait_group(order, name, id, *wait_group, batch);
}

/* The same, but the two may come as close as they like. */
static void stay_after(struct span_order *order, uint32_t name, uint64_t id,
                       struct timestamp_batch *batch)
{
    follow(order, name, id, 0, INFINITY, batch);
}

/* Makes the current event the latest with this name and id. Returns its wait group. */
static uint64_t arrive(struct span_order *order, uint32_t process, uint32_t name, uint64_t id,
                       struct timestamp_batch *batch)
{
    uint64_t wait_group = wait_group_key(WAIT_GROUP_OF_SPAN, process, ++order->wait_group_count);

    *map_at(&order->wait_groups, name, id) = wait_group;
    *PUSH(&batch->actions) = (struct wait_action){
        .kind = ACTION_ARRIVES, .partition = partitions.own, .wait_group = wait_group};
    return wait_group;
}

/* Most ids are never used again, so the wait group of the oldest end makes room for the new one. */
static void keep_end(struct span_order *order, struct ended_span ended,
                     struct timestamp_batch *batch)
{
    struct ended_span *oldest = AT(&order->ended, order->end_count++ % ENDS_KEPT);
    const uint64_t *wait_group = tare_map_find(&order->wait_groups, oldest->name, oldest->id);

    if (wait_group && *wait_group == oldest->wait_group)
        remove_wait_group(order, oldest->name, oldest->id, *wait_group, batch);
    *oldest = ended;
}

/* A thread that takes a task has had nothing else to do since its previous event. The trace has no
 * dependences between tasks, so this one is taken to depend on any that has ended meanwhile.
 * Returns as span_order_add does. */
static double start_task(struct span_order *order, const struct trace_event *event, double previous,
                         struct timestamp_batch *batch)
{
    uint64_t id = event->id;
    const uint64_t *created = tare_map_find(&order->created, id, 0);
    struct point before = order->last_task_end;

    if (!created)
        return -INFINITY;
    double time = (double)(int64_t)*created;
    tare_map_remove(&order->created, id, 0);
    follow(order, CREATION_NAME, id, time, NAN, batch);
    if (!is_known(before) || thread_of(before) == event->thread ||
        before.time <= greatest(time, previous))
        return time;
    *PUSH(&batch->actions) = action_following(ACTION_FOLLOWS_LOOSELY, before);
    return before.time;
}

double span_order_add(struct span_order *order, const struct trace *trace,
                      const struct trace_event *event, double previous,
                      struct timestamp_batch *batch)
{
    uint32_t process = trace->threads.items[event->thread].process;
    uint64_t id;

    if (event->type == OPENMP_CREATION && PAYLOAD(event, &id)) {
        stay_after(order, CREATION_NAME, id, batch);
        arrive(order, process, CREATION_NAME, id, batch);
        *map_at(&order->created, id, 0) = event->time;
    }
    if (!is_type(event->type, SPAN_TYPES))
        return -INFINITY;
    bool is_task = trace->names.items[event->name].kind == KIND_OMP_TASK;
    double partner = is_task ? start_task(order, event, previous, batch) : -INFINITY;
    stay_after(order, event->name, event->id, batch);
    if (event->type == TRACE_SPAN_BEGIN) {
        arrive(order, process, event->name, event->id, batch);
    } else if (is_task) { /* its id is never used again */
        order->last_task_end = point_at((double)event->time, event->thread, 1);
    } else {
        uint64_t wait_group = arrive(order, process, event->name, event->id, batch);
        keep_end(order, (struct ended_span){event->name, event->id, wait_group}, batch);
    }
    return partner;
}

void span_order_free(struct span_order *order)
{
    tare_map_free(&order->wait_groups);
    tare_map_free(&order->created);
    free(order->ended.items);
}
