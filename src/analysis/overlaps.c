#include "analysis/overlaps.h"

#include <sys/param.h>

#include "analysis/levels.h"
#include "analysis/nodes.h"

/* What some stretches cover, which come roughly in the order of their values. */
struct cover {
    uint32_t open;
    int64_t low, high; /* of those that hang together now */
    int64_t counted;   /* up to this value */
    int64_t sum, since, time;
};

struct region_cover {
    struct joint_count joint;
    struct cover total, self;
};

struct covering {
    const struct trace *trace;
    struct counter_levels levels;
    struct tare_map indexes; /* name and counter, owner -> index + 1 */
    ARRAY(struct region_cover) regions;
    ARRAY(uint32_t) * stacks; /* by thread: the names of its open regions that read */
};

static void enter(struct cover *cover, int64_t value, int64_t time)
{
    if (!cover->open++) {
        cover->low = cover->high = value;
        cover->since = time;
    }
    cover->low = MIN(cover->low, value);
}

static void leave(struct cover *cover, int64_t value, int64_t time)
{
    cover->high = MAX(cover->high, value);
    if (--cover->open)
        return;
    int64_t low = MAX(cover->low, cover->counted);
    cover->counted = MAX(cover->high, low);
    cover->sum += (uint64_t)cover->counted - (uint64_t)low;
    cover->time += (uint64_t)(time - cover->since);
}

static struct region_cover *cover_of(struct covering *covering, uint32_t name,
                                     struct counter_use use)
{
    uint64_t *index = map_at(&covering->indexes, (uint64_t)name << 32 | use.index, use.owner);

    if (!*index) {
        PUSH(&covering->regions)->joint =
            (struct joint_count){use.owner, {.name = name, .counter = use.index}};
        *index = covering->regions.count;
    }
    return &covering->regions.items[*index - 1];
}

static void visit(void *context, const struct trace_event *event)
{
    struct covering *covering = context;
    struct counter_values values = levels_follow(&covering->levels, covering->trace, event);
    __auto_type stack = &covering->stacks[event->thread];
    uint32_t process = covering->trace->threads.items[event->thread].process;
    bool begins = event->type == TRACE_BEGIN;

    if (!values.count ||
        (!begins && (!stack->count || stack->items[stack->count - 1] != event->name)))
        return;
    stack->count -= !begins;
    for (size_t i = 0; i < values.count; i++) {
        struct counter_use use = covering->levels.table->by_process[process].items[i];
        int64_t value = values.items[i].shown;
        if (!use.owner)
            continue;
        struct region_cover *region = cover_of(covering, event->name, use);
        (begins ? enter : leave)(&region->total, value, event->time);
        (begins ? enter : leave)(&region->self, value, event->time);
        region->joint.count.calls += !begins;
        if (stack->count)
            (begins ? leave : enter)(&cover_of(covering, stack->items[stack->count - 1], use)->self,
                                     value, event->time);
    }
    if (begins)
        *PUSH(stack) = event->name;
}

static void take_counts(joint_counts *counts, struct covering *covering)
{
    EACH (region, &covering->regions) {
        region->joint.count.total = region->total.sum;
        region->joint.count.self = region->self.sum;
        region->joint.count.ns = region->total.time;
        *PUSH(counts) = region->joint;
    }
    covering->regions.count = 0;
    tare_map_free(&covering->indexes);
}

static bool has_counters(const void *table, uint32_t process)
{
    return ((const struct counter_table *)table)->by_process[process].count;
}

int overlaps_read(joint_counts *counts, struct trace *trace, const struct counter_table *table)
{
    struct covering covering = {.trace = trace, .levels.table = table};
    node_list nodes = nodes_of_partition(trace, has_counters, table);
    int error = 0;

    covering.stacks = NEW(__typeof__(*covering.stacks), trace->threads.count);
    EACH (node, &nodes) {
        if (!error)
            error = trace_pass(read_node(trace, node, REGION_TYPES | TRACE_TYPE(TRACE_READING)),
                               visit, &covering);
        take_counts(counts, &covering);
    }
    nodes_free(&nodes);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(covering.stacks[i].items);
    free(covering.stacks);
    free(covering.regions.items);
    levels_free(&covering.levels);
    error = partitions_agree(error);
    PARTITIONS_COLLECT(counts);
    return error;
}
