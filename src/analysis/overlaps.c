#include "analysis/overlaps.h"

#include <sys/param.h>

#include "analysis/levels.h"
#include "analysis/nodes.h"

/* The union of ranges of a counter's values, which come roughly in rising order. */
struct range_union {
    uint32_t open;     /* ranges that have begun and not ended */
    int64_t low, high; /* of the ranges since none was open */
    int64_t since;     /* the time at which the first of those began */
    int64_t counted;   /* the values up to this one are in `sum` */
    int64_t sum;       /* the size of the union */
    int64_t time;      /* for which any range was open */
};

struct region_ranges {
    struct joint_count joint;
    struct range_union total, self;
};

/* The names of a thread's open regions that read counters. */
typedef ARRAY(uint32_t) name_stack;

/* The state of overlaps_read. */
struct overlap_summing {
    const struct trace *trace;
    struct counter_levels levels;
    struct tare_map indexes; /* name and counter, owner -> index of `regions` */
    ARRAY(struct region_ranges) regions;
    name_stack *stacks; /* by thread */
};

static void begin_range(struct range_union *ranges, int64_t value, int64_t time)
{
    if (!ranges->open++) {
        ranges->low = ranges->high = value;
        ranges->since = time;
    }
    ranges->low = MIN(ranges->low, value);
}

static void end_range(struct range_union *ranges, int64_t value, int64_t time)
{
    ranges->high = MAX(ranges->high, value);
    if (--ranges->open)
        return;
    int64_t low = MAX(ranges->low, ranges->counted);
    ranges->counted = MAX(ranges->high, low);
    ranges->sum += (uint64_t)ranges->counted - (uint64_t)low;
    ranges->time += (uint64_t)(time - ranges->since);
}

static struct region_ranges *ranges_of(struct overlap_summing *summing, uint32_t name,
                                       struct counter_use use)
{
    size_t index = map_index(&summing->indexes, (uint64_t)name << 32 | use.index, use.owner,
                             summing->regions.count);

    if (index == summing->regions.count)
        PUSH(&summing->regions)->joint =
            (struct joint_count){use.owner, {.name = name, .counter = use.index}};
    return &summing->regions.items[index];
}

/* The self part of the region around it, if there is one, stops here. */
static void begin_call(struct overlap_summing *summing, const name_stack *outer,
                       const struct trace_event *event, struct counter_use use, int64_t value)
{
    struct region_ranges *region = ranges_of(summing, event->name, use);

    begin_range(&region->total, value, event->time);
    begin_range(&region->self, value, event->time);
    if (outer->count)
        end_range(&ranges_of(summing, outer->items[outer->count - 1], use)->self, value,
                  event->time);
}

static void end_call(struct overlap_summing *summing, const name_stack *outer,
                     const struct trace_event *event, struct counter_use use, int64_t value)
{
    struct region_ranges *region = ranges_of(summing, event->name, use);

    end_range(&region->total, value, event->time);
    end_range(&region->self, value, event->time);
    region->joint.count.calls++;
    if (outer->count)
        begin_range(&ranges_of(summing, outer->items[outer->count - 1], use)->self, value,
                    event->time);
}

static void visit(void *context, const struct trace_event *event)
{
    struct overlap_summing *summing = context;
    struct counter_values values = levels_follow(&summing->levels, summing->trace, event);
    name_stack *stack = &summing->stacks[event->thread];
    uint32_t process = summing->trace->threads.items[event->thread].process;
    bool begins = event->type == TRACE_BEGIN;

    if (!values.count)
        return;
    if (!begins) {
        if (!stack->count || stack->items[stack->count - 1] != event->name)
            return; /* its begin has read nothing */
        stack->count--;
    }
    for (size_t i = 0; i < values.count; i++) {
        struct counter_use use = summing->levels.table->by_process[process].items[i];
        if (!use.owner)
            continue;
        if (begins)
            begin_call(summing, stack, event, use, values.items[i].shown);
        else
            end_call(summing, stack, event, use, values.items[i].shown);
    }
    if (begins)
        *PUSH(stack) = event->name;
}

static void take_counts(joint_counts *counts, struct overlap_summing *summing)
{
    EACH (region, &summing->regions) {
        region->joint.count.total = region->total.sum;
        region->joint.count.self = region->self.sum;
        region->joint.count.ns = region->total.time;
        *PUSH(counts) = region->joint;
    }
    summing->regions.count = 0;
    tare_map_free(&summing->indexes);
}

static bool has_counters(const void *table, uint32_t process)
{
    return ((const struct counter_table *)table)->by_process[process].count;
}

int overlaps_read(joint_counts *counts, struct trace *trace, const struct counter_table *table)
{
    struct overlap_summing summing = {.trace = trace, .levels.table = table};
    node_list nodes = nodes_of_partition(trace, has_counters, table);
    int error = 0;

    summing.stacks = NEW(name_stack, trace->threads.count);
    EACH (node, &nodes) {
        if (!error)
            error = trace_pass(read_node(trace, node, REGION_TYPES | TRACE_TYPE(TRACE_READING)),
                               visit, &summing);
        take_counts(counts, &summing);
    }
    nodes_free(&nodes);
    for (size_t i = 0; i < trace->threads.count; i++)
        free(summing.stacks[i].items);
    free(summing.stacks);
    free(summing.regions.items);
    levels_free(&summing.levels);
    error = partitions_agree(error);
    PARTITIONS_COLLECT(counts);
    return error;
}
