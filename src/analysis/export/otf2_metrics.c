/* Values and counters in OTF2. A sampled counter is an instance of a metric: one of the program's
 * threads records it for its node or its process. */
#include "analysis/counters.h"
#include "analysis/export/otf2.h"

static void add_count(struct otf2_archive *archive, uint32_t location, int64_t time,
                      uint32_t metric, int64_t count)
{
    otf2_add(
        archive, location, time,
        (struct otf2_event){.kind = EVENT_SAMPLE, .reference = metric, .value.signed_int = count});
}

void otf2_put_counters(struct otf2_archive *archive, const struct item *item)
{
    EACH (value, &item->counters)
        if (value->has_level)
            add_count(archive, item->thread, item->time,
                      reference_for(&archive->metrics, value->counter, METRIC_READ), value->level);
}

void otf2_put_point(const struct export *export, struct otf2_archive *archive,
                    const struct item *item)
{
    uint32_t process = export->trace->threads.items[item->thread].process;
    uint32_t location = item->thread;
    uint64_t key = (uint64_t)process << 32 | item->name;

    if (is_sampler(process_of_thread(export->trace, item->thread)))
        location = archive->processes[process].recorder;

    otf2_follow_program(export, archive, location, item->time);
    if (item->type == ITEM_VALUE) {
        otf2_add(archive, location, item->time,
                 (struct otf2_event){.kind = EVENT_VALUE,
                                     .reference =
                                         reference_for(&archive->metrics, item->name, METRIC_VALUE),
                                     .value.floating_point = (double)item->value});
        return;
    }
    reference_for(&archive->metrics, key, METRIC_CLASS);
    add_count(archive, location, item->time, reference_for(&archive->metrics, key, METRIC_SAMPLED),
              (int64_t)item->value);
}

static void define_class(const struct export *export, struct otf2_archive *archive,
                         struct tare_map_entry metric, OTF2_MetricMemberRef member)
{
    const struct trace_counter *read =
        metric.b == METRIC_READ ? &export->table.counters.items[metric.a] : NULL;
    struct trace_name name = read ? (struct trace_name){.text = read->name, .unit = read->unit}
                                  : export->trace->names.items[(uint32_t)metric.a];
    bool is_counter = metric.b != METRIC_VALUE;
    OWNED *about = text_of("Of the %s", scope_name(read ? read->scope : sampled_scope(&name)));
    OTF2_StringRef text = otf2_define_string(archive, name.text);
    OTF2_StringRef unit = otf2_define_string(archive, name.unit);
    OTF2_StringRef description = is_counter ? otf2_define_string(archive, about) : EMPTY_STRING;

    OTF2_GlobalDefWriter_WriteMetricMember(
        archive->definitions, member, text, description,
        is_counter ? OTF2_METRIC_TYPE_PAPI : OTF2_METRIC_TYPE_USER,
        is_counter && !(name.flags & NAME_GAUGE) ? OTF2_METRIC_ACCUMULATED_START
                                                 : OTF2_METRIC_ABSOLUTE_POINT,
        is_counter ? OTF2_TYPE_INT64 : OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0, unit);
    OTF2_GlobalDefWriter_WriteMetricClass(archive->definitions, metric.value - 1, 1, &member,
                                          read ? OTF2_METRIC_SYNCHRONOUS : OTF2_METRIC_ASYNCHRONOUS,
                                          metric.b == METRIC_CLASS ? OTF2_RECORDER_KIND_ABSTRACT
                                                                   : OTF2_RECORDER_KIND_CPU);
}

static void define_instance(const struct export *export, struct otf2_archive *archive,
                            struct tare_map_entry metric)
{
    const struct otf2_process *sampler = &archive->processes[metric.a >> 32];
    const struct otf2_process *recorder =
        &archive->processes[archive->locations.items[sampler->recorder].process];
    bool is_of_process = sampler->records_command &&
                         export->trace->names.items[(uint32_t)metric.a].flags & NAME_PER_PROCESS;
    OTF2_MetricRef instance = metric.value - 1;
    OTF2_MetricRef metric_class = instance - 1;

    OTF2_GlobalDefWriter_WriteMetricInstance(
        archive->definitions, instance, metric_class, sampler->recorder,
        is_of_process ? OTF2_SCOPE_LOCATION_GROUP : OTF2_SCOPE_SYSTEM_TREE_NODE,
        is_of_process ? recorder->group : recorder->node);
}

void otf2_define_metrics(const struct export *export, struct otf2_archive *archive)
{
    struct tare_map_entry *metrics = by_reference(&archive->metrics);
    OTF2_MetricMemberRef members = 0;

    for (size_t i = 0; i < archive->metrics.count; i++)
        if (metrics[i].b == METRIC_SAMPLED)
            define_instance(export, archive, metrics[i]);
        else
            define_class(export, archive, metrics[i], members++);
    free(metrics);
}
