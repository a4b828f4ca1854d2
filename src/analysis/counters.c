#include "analysis/counters.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/nodes.h"

/* How long a region has been open on a node. */
struct open_time {
    uint32_t name;
    uint32_t open;    /* calls, on all threads */
    int64_t since;    /* when it was last opened, or the interval began */
    int64_t time;     /* for which it was open in this interval before that */
    bool in_interval; /* it is in the observer's list of that name */
};

struct open_fraction {
    uint32_t name;
    double of_interval;
};

/* A sampling process, and the regions that it sees. */
struct observer {
    int64_t last_sample;
    struct tare_map indexes; /* name -> index of `regions` */
    ARRAY(struct open_time) regions;
    ARRAY(uint32_t) in_interval; /* the indexes of those that were open in this interval */
    ARRAY(struct open_fraction) fractions; /* of the interval that has just ended */
};

/* A process may sample counters of its whole node, and of the command that it has started. */
struct sampler_observers {
    struct observer of_node, of_command;
};

/* The two processes whose samples a process's regions take part in: their index + 1, or 0. */
struct sampled_by {
    uint32_t node, command;
};

/* The state of counters_read. */
struct attribution {
    struct counters *counters;
    const struct trace *trace;
    struct sampler_observers *observers; /* by process */
    struct sampled_by *sampled_by;       /* by process */
    struct tare_map series;              /* process, name -> index of the counters' series */
    struct tare_map rises;               /* as in struct counters, but of the node being read */
};

static void observe(struct observer *observer, const struct trace_event *event)
{
    size_t index = map_index(&observer->indexes, event->name, 0, observer->regions.count);
    struct open_time *region = AT(&observer->regions, index);

    if (!region->in_interval)
        *PUSH(&observer->in_interval) = index;
    region->in_interval = true;
    region->name = event->name;
    if (event->type == TRACE_BEGIN) {
        if (region->open++ == 0)
            region->since = event->time;
    } else if (--region->open == 0) {
        region->time += event->time - region->since;
    }
}

static void end_interval(struct observer *observer, int64_t now)
{
    size_t still_open = 0;

    observer->fractions.count = 0;
    EACH (index, &observer->in_interval) {
        struct open_time *region = &observer->regions.items[*index];
        int64_t time = region->time + (region->open ? now - region->since : 0);
        *PUSH(&observer->fractions) = (struct open_fraction){
            region->name, (double)time / (double)(now - observer->last_sample)};
        region->since = now;
        region->time = 0;
        region->in_interval = region->open > 0;
        if (region->open)
            observer->in_interval.items[still_open++] = *index;
    }
    observer->in_interval.count = still_open;
    observer->last_sample = now;
}

static void add_rise(struct tare_map *rises, uint32_t region, uint32_t counter, double rise)
{
    uint64_t *bits = map_at(rises, region, counter);

    rise += double_of_bits(*bits);
    memcpy(bits, &rise, sizeof rise);
}

static void attribute_rise(struct attribution *attribution, const struct observer *observer,
                           uint32_t counter, double rise)
{
    EACH (fraction, &observer->fractions) {
        add_rise(&attribution->rises, fraction->name, counter, rise * fraction->of_interval);
    }
}

static void add_sample(struct attribution *attribution, uint32_t process,
                       const struct trace_event *event)
{
    unsigned name_flags = attribution->trace->names.items[event->name].flags;
    struct sampler_observers *both = &attribution->observers[process];
    struct observer *observer = name_flags & NAME_PER_PROCESS ? &both->of_command : &both->of_node;
    size_t index =
        map_index(&attribution->series, process, event->name, attribution->counters->series.count);
    struct counter_series *series = AT(&attribution->counters->series, index);

    if (event->time > observer->last_sample)
        end_interval(observer, event->time);
    if (!series->samples)
        *series = (struct counter_series){.process = process,
                                          .name = event->name,
                                          .order = index + 1,
                                          .first_time = event->time,
                                          .min = event->sample,
                                          .max = event->sample};
    else if (!(name_flags & NAME_GAUGE))
        attribute_rise(attribution, observer, event->name,
                       rise_is_known(series->last_status, event->flags)
                           ? (double)event->sample - (double)series->last
                           : NAN);
    series->samples++;
    series->last_time = event->time;
    series->last = event->sample;
    series->min = MIN(series->min, event->sample);
    series->max = MAX(series->max, event->sample);
    series->sum += (double)event->sample;
    series->status |= event->flags;
    series->last_status = event->flags;
}

static void visit(void *context, const struct trace_event *event)
{
    struct attribution *attribution = context;
    uint32_t process = attribution->trace->threads.items[event->thread].process;
    struct sampled_by samplers = attribution->sampled_by[process];

    if (event->type == TRACE_SAMPLE) {
        add_sample(attribution, process, event);
        return;
    }
    if (samplers.node)
        observe(&attribution->observers[samplers.node - 1].of_node, event);
    if (samplers.command)
        observe(&attribution->observers[samplers.command - 1].of_command, event);
}

static bool samples_scope(const struct trace *trace, const struct trace_process *process,
                          enum counter_scope scope)
{
    EACH (name, &process->names)
        if (*name != TRACE_NO_NAME && trace->names.items[*name].kind == KIND_COUNTER &&
            sampled_scope(&trace->names.items[*name]) == scope)
            return true;
    return false;
}

/* The sampling processes on one host. Each is an index + 1, or 0. */
struct host_samplers {
    uint32_t of_node;
    uint32_t of_command; /* the last of them */
    uint32_t commands;   /* how many sample one */
};

/* The sampler of a process's command is its parent, or else the only one on its host. */
static void find_samplers(struct attribution *attribution)
{
    const struct trace *trace = attribution->trace;
    struct host_samplers *hosts = NEW(struct host_samplers, trace->processes.count);
    struct tare_map host_indexes = {0};
    struct tare_map by_pid = {0}; /* host, pid -> the sampler of a command, as its index + 1 */

    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        size_t host = map_index(&host_indexes, tare_hash_text(process->header.host), 0, i);
        if (samples_scope(trace, process, SCOPE_NODE))
            hosts[host].of_node = i + 1;
        if (samples_scope(trace, process, SCOPE_PROCESS)) {
            *map_at(&by_pid, host, process->header.pid) = i + 1;
            hosts[host].of_command = i + 1;
            hosts[host].commands++;
        }
    }
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        const struct trace_header *header = &trace->processes.items[i].header;
        size_t host = map_index(&host_indexes, tare_hash_text(header->host), 0, i);
        struct sampled_by *samplers = &attribution->sampled_by[i];
        samplers->node = hosts[host].of_node;
        if (hosts[host].commands == 1)
            samplers->command = hosts[host].of_command;
        else
            samplers->command = *map_at(&by_pid, host, header->parent_pid);
    }
    tare_map_free(&by_pid);
    tare_map_free(&host_indexes);
    free(hosts);
}

static bool is_sampled(const void *context, uint32_t process)
{
    const struct attribution *attribution = context;

    return attribution->sampled_by[process].node || attribution->sampled_by[process].command ||
           samples_scope(attribution->trace, &attribution->trace->processes.items[process],
                         SCOPE_PROCESS);
}

/* Each node's rises go to the root by themselves, so that it always adds them in one order. */
static int read_nodes(struct attribution *attribution, struct trace *trace)
{
    node_list nodes = nodes_of_partition(trace, is_sampled, attribution);
    int error = 0;

    EACH (node, &nodes) {
        if (!error)
            error = trace_pass(read_node(trace, node, REGION_TYPES | TRACE_TYPE(TRACE_SAMPLE)),
                               visit, attribution);
        for (size_t i = 0; i < attribution->rises.capacity; i++)
            if (attribution->rises.entries[i].used)
                SEND_TO(ROOT, attribution->rises.entries[i]);
        tare_map_free(&attribution->rises);
    }
    nodes_free(&nodes);
    return error;
}

static int by_first_sample(const void *left, const void *right)
{
    const struct counter_series *a = left, *b = right;

    if (a->first_time != b->first_time)
        return COMPARE(a->first_time, b->first_time);
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return COMPARE(a->order, b->order);
}

static void free_observer(struct observer *observer)
{
    tare_map_free(&observer->indexes);
    free(observer->regions.items);
    free(observer->in_interval.items);
    free(observer->fractions.items);
}

int counters_read(struct counters *counters, struct trace *trace)
{
    struct attribution attribution = {.counters = counters,
                                      .trace = trace,
                                      .observers =
                                          NEW(struct sampler_observers, trace->processes.count),
                                      .sampled_by = NEW(struct sampled_by, trace->processes.count)};
    struct tare_map_entry rise;

    find_samplers(&attribution);
    struct progress_of_partitions progress = {.error = read_nodes(&attribution, trace)};
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &rise);)
        add_rise(&counters->rises, rise.a, rise.b, double_of_bits(rise.value));
    PARTITIONS_COLLECT(&counters->series);
    SORT(&counters->series, by_first_sample);
    EACH (series, &counters->series)
        counters->interval =
            fmax(counters->interval, (double)(series->last_time - series->first_time) /
                                         (double)MAX(series->samples - 1, 1));
    for (size_t i = 0; i < trace->processes.count; i++) {
        free_observer(&attribution.observers[i].of_node);
        free_observer(&attribution.observers[i].of_command);
    }
    tare_map_free(&attribution.series);
    free(attribution.observers);
    free(attribution.sampled_by);
    return progress.error;
}

void counters_free(struct counters *counters)
{
    free(counters->series.items);
    tare_map_free(&counters->rises);
}
