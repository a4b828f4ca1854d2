#include "analysis/counters.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/nodes.h"
#include "base/source.h"

/* How long a region has been open on a node. */
struct presence {
    uint32_t name, open;
    int64_t since, time;
    bool listed;
};

struct fraction {
    uint32_t name;
    double of_interval;
};

/* A sampling process, and the regions that it sees. */
struct observer {
    int64_t last_sample;
    struct tare_map indexes; /* name -> index + 1 */
    ARRAY(struct presence) presences;
    ARRAY(uint32_t) listed;           /* those that were open in this interval */
    ARRAY(struct fraction) fractions; /* of the interval that has just ended */
};

/* Of each process, the samplers of its node's counters and of its own, as their index + 1. */
struct observers_of {
    uint32_t node, command;
};

struct sharing {
    struct counters *counters;
    const struct trace *trace;
    struct observer *observers; /* two for each process: of its node, and of its command */
    struct observers_of *observers_of;
    struct tare_map series; /* process, name -> index + 1 */
    struct tare_map rises;  /* on this node */
};

static void observe(struct observer *observer, const struct trace_event *event)
{
    uint64_t *index = map_at(&observer->indexes, event->name, 0);

    *index = *index ? *index : observer->presences.count + 1;
    struct presence *presence = AT(&observer->presences, *index - 1);
    if (!presence->listed)
        *PUSH(&observer->listed) = *index - 1;
    presence->listed = true;
    presence->name = event->name;
    if (event->type == TRACE_BEGIN && presence->open++ == 0)
        presence->since = event->time;
    if (event->type == TRACE_END && --presence->open == 0)
        presence->time += event->time - presence->since;
}

static void end_interval(struct observer *observer, int64_t now)
{
    size_t still_open = 0;

    observer->fractions.count = 0;
    EACH (index, &observer->listed) {
        struct presence *presence = &observer->presences.items[*index];
        int64_t time = presence->time + (presence->open ? now - presence->since : 0);
        *PUSH(&observer->fractions) =
            (struct fraction){presence->name, (double)time / (double)(now - observer->last_sample)};
        presence->since = now;
        presence->time = 0;
        presence->listed = presence->open;
        if (presence->open)
            observer->listed.items[still_open++] = *index;
    }
    observer->listed.count = still_open;
    observer->last_sample = now;
}

static void add_rise(struct tare_map *rises, uint32_t region, uint32_t counter, double rise)
{
    uint64_t *bits = map_at(rises, region, counter);

    rise += double_of_bits(*bits);
    memcpy(bits, &rise, sizeof rise);
}

static void share_rise(struct sharing *sharing, const struct observer *observer, uint32_t counter,
                       double rise)
{
    EACH (fraction, &observer->fractions) {
        add_rise(&sharing->rises, fraction->name, counter, rise * fraction->of_interval);
    }
}

static void add_sample(struct sharing *sharing, uint32_t process, const struct trace_event *event)
{
    struct observer *observer =
        &sharing->observers[2 * process +
                            !!(sharing->trace->names.items[event->name].flags & NAME_PER_PROCESS)];
    uint64_t *index = map_at(&sharing->series, process, event->name);

    *index = *index ? *index : sharing->counters->series.count + 1;
    struct counter_series *series = AT(&sharing->counters->series, *index - 1);
    if (event->time > observer->last_sample)
        end_interval(observer, event->time);
    if (!series->samples)
        *series = (struct counter_series){.process = process,
                                          .name = event->name,
                                          .order = *index,
                                          .first_time = event->time,
                                          .min = event->sample,
                                          .max = event->sample};
    else if (!(sharing->trace->names.items[event->name].flags & NAME_GAUGE))
        share_rise(sharing, observer, event->name,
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
    struct sharing *sharing = context;
    uint32_t process = sharing->trace->threads.items[event->thread].process;
    struct observers_of observers = sharing->observers_of[process];

    if (event->type == TRACE_SAMPLE)
        return add_sample(sharing, process, event);
    if (observers.node)
        observe(&sharing->observers[2 * (observers.node - 1)], event);
    if (observers.command)
        observe(&sharing->observers[2 * (observers.command - 1) + 1], event);
}

static bool samples(const struct trace *trace, const struct trace_process *process,
                    unsigned per_process)
{
    EACH (name, &process->names)
        if (*name != TRACE_NO_NAME && trace->names.items[*name].kind == KIND_COUNTER &&
            (trace->names.items[*name].flags & NAME_PER_PROCESS) == per_process)
            return true;
    return false;
}

/* A process's own sampler is its parent, or else the node's only one. */
static void find_observers(struct sharing *sharing)
{
    enum {
        NODE = -1,
        ANY = -2,
        COUNT = -3
    };
    const struct trace *trace = sharing->trace;
    struct tare_map samplers = {0}; /* host, and a pid or one of the above -> process + 1 */

    EACH (process, &trace->processes) {
        uint64_t host = tare_hash_text(process->header.host),
                 link = process - trace->processes.items + 1;
        if (samples(trace, process, 0))
            *map_at(&samplers, host, NODE) = link;
        if (!samples(trace, process, NAME_PER_PROCESS))
            continue;
        *map_at(&samplers, host, process->header.pid) = link;
        *map_at(&samplers, host, ANY) = link;
        ++*map_at(&samplers, host, COUNT);
    }
    EACH (process, &trace->processes) {
        uint64_t host = tare_hash_text(process->header.host);
        struct observers_of *observers = &sharing->observers_of[process - trace->processes.items];
        observers->node = *map_at(&samplers, host, NODE);
        observers->command =
            *map_at(&samplers, host,
                    *map_at(&samplers, host, COUNT) == 1 ? ANY : process->header.parent_pid);
    }
    tare_map_free(&samplers);
}

static bool is_sampled(const void *context, uint32_t process)
{
    const struct sharing *sharing = context;

    return sharing->observers_of[process].node || sharing->observers_of[process].command ||
           samples(sharing->trace, &sharing->trace->processes.items[process], NAME_PER_PROCESS);
}

/* Each node's rises go to the root by themselves, so that it always adds them in one order. */
static int read_nodes(struct sharing *sharing, struct trace *trace)
{
    node_list nodes = nodes_of_partition(trace, is_sampled, sharing);
    int error = 0;

    EACH (node, &nodes) {
        if (!error)
            error = trace_pass(read_node(trace, node, REGION_TYPES | TRACE_TYPE(TRACE_SAMPLE)),
                               visit, sharing);
        for (size_t i = 0; i < sharing->rises.capacity; i++)
            if (sharing->rises.entries[i].used)
                SEND_TO(ROOT, sharing->rises.entries[i]);
        tare_map_free(&sharing->rises);
    }
    nodes_free(&nodes);
    return error;
}

static int by_first_sample(const void *left, const void *right)
{
    const struct counter_series *a = left, *b = right;

    return a->first_time != b->first_time ? COMPARE(a->first_time, b->first_time)
           : a->process != b->process     ? COMPARE(a->process, b->process)
                                          : COMPARE(a->order, b->order);
}

int counters_read(struct counters *counters, struct trace *trace)
{
    struct sharing sharing = {.counters = counters,
                              .trace = trace,
                              .observers = NEW(struct observer, 2 * trace->processes.count),
                              .observers_of = NEW(struct observers_of, trace->processes.count)};
    struct tare_map_entry rise;

    find_observers(&sharing);
    struct progress_of_partitions progress = {.error = read_nodes(&sharing, trace)};
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &rise);)
        add_rise(&counters->rises, rise.a, rise.b, double_of_bits(rise.value));
    PARTITIONS_COLLECT(&counters->series);
    SORT(&counters->series, by_first_sample);
    EACH (series, &counters->series)
        counters->interval =
            fmax(counters->interval, (double)(series->last_time - series->first_time) /
                                         (double)MAX(series->samples - 1, 1));
    for (struct observer *observer = sharing.observers;
         observer < sharing.observers + 2 * trace->processes.count; observer++) {
        tare_map_free(&observer->indexes);
        free(observer->presences.items);
        free(observer->listed.items);
        free(observer->fractions.items);
    }
    tare_map_free(&sharing.series);
    free(sharing.observers);
    free(sharing.observers_of);
    return progress.error;
}

void counters_free(struct counters *counters)
{
    free(counters->series.items);
    tare_map_free(&counters->rises);
}
