#include "analysis/compensate/rewrite.h"

#include <math.h>
#include <string.h>

#include "analysis/output/destination.h"
#include "analysis/pass.h"
#include "format/packed.h"

enum {
    ORIGIN = 1 << 20 /* since 0 ticks stand for none */
};

struct rewritten_file {
    struct tare_file file;
    struct tare_map ids;
};

static uint64_t ticks_at(double time)
{
    return ORIGIN + (time > 0 ? (uint64_t)(time + 0.5) : 0);
}

static struct trace_header header_for(const struct trace *trace,
                                      const struct trace_process *process)
{
    struct trace_header header = process->header;
    uint64_t start = ORIGIN + process->start;

    header.flags |= FILE_MAPPED | FILE_COMPENSATED;
    header.realtime_ns = trace->processes.items->header.realtime_ns +
                         (process->start - trace->processes.items->start);
    header.first = (struct trace_anchor){start, start};
    header.latest[0] = (struct trace_anchor){start + 1, start + 1};
    header.latest_index = header.stop_cause = header.control = header.end_ticks = 0;
    header.sync_count = 1;
    header.syncs[0] = (struct trace_sync){start, 0, process->clock_uncertainty_ns};
    return header;
}

int rewrite_open(struct rewrite *rewrite, const struct trace *trace, const char *folder)
{
    *rewrite =
        (struct rewrite){.trace = trace, .streams = NEW(struct tare_stream, trace->threads.count)};
    EACH (process, &trace->processes) {
        struct rewritten_file *own = NEW(struct rewritten_file, 1);
        struct trace_header header = header_for(trace, process);
        int error = tare_file_create(&own->file, folder, &header, 0);
        if (error) {
            free(own);
            return cannot_write(folder, error);
        }
        *PUSH(&rewrite->files) = own;
        EACH (property, &process->properties)
            tare_file_property(&own->file, property->key, property->value);
    }
    return 0;
}

static uint32_t id_of(const struct rewrite *rewrite, struct rewritten_file *own, uint32_t index)
{
    const struct trace_name *name = &rewrite->trace->names.items[index];
    uint64_t *id = map_at(&own->ids, index, 0);

    if (!*id)
        tare_file_define(&own->file,
                         (struct trace_definition){ *id = own->ids.count, name->kind, name->flags},
                         name->text, name->unit);
    return *id;
}

/* 0 stays 0. */
static uint32_t sample_id(const struct rewrite *rewrite, uint32_t process, uint32_t id)
{
    uint32_t name = trace_name_of(&rewrite->trace->processes.items[process], id);

    return name == TRACE_NO_NAME ? 0 : id_of(rewrite, rewrite->files.items[process], name);
}

static struct tare_stream *stream_of(struct rewrite *rewrite, uint32_t number, uint64_t ticks)
{
    const struct trace_thread *thread = &rewrite->trace->threads.items[number];
    struct tare_stream *stream = &rewrite->streams[number];

    if (!stream->file)
        tare_stream_open(stream, &rewrite->files.items[thread->process]->file, thread->tid, ticks);
    return stream;
}

void rewrite_event(struct rewrite *rewrite, const struct trace_event *event, double time)
{
    const struct trace_thread *thread = &rewrite->trace->threads.items[event->thread];
    struct rewritten_file *own = rewrite->files.items[thread->process];
    uint64_t ticks = ticks_at(time);
    struct tare_stream *stream = stream_of(rewrite, event->thread, ticks);
    struct openmp_weight weight;

    if (event->type == TRACE_BEGIN) {
        tare_stream_begin(stream, ticks, id_of(rewrite, own, event->name));
    } else if (event->type == TRACE_END) {
        tare_stream_end(stream, ticks, event->flags);
    } else if (is_type(event->type, NAMED_TYPES)) {
        struct trace_span named = {id_of(rewrite, own, event->name), event->id};
        tare_stream_put(stream, ticks, event->type, event->flags, &named,
                        event->type == TRACE_MARK || event->type == TRACE_CALLER ? sizeof named.name
                                                                                 : sizeof named);
    } else if (event->type == TRACE_GAP) {
        tare_stream_note_gap(stream, thread->dropped, ticks + event->duration);
    } else if (event->type == OPENMP_WEIGHT && PAYLOAD(event, &weight)) {
        weight.sample = sample_id(rewrite, thread->process, weight.sample);
        tare_stream_put(stream, ticks, event->type, 0, &weight, sizeof weight);
    } else if (event->type != TRACE_STALL && event->type != TRACE_COST) {
        tare_stream_put(stream, ticks, event->type, event->flags, event->payload,
                        event->payload_size);
    }
}

static void add_tally(struct rewrite *rewrite, uint32_t thread, struct tare_tallies *tallies,
                      struct trace_tally tally)
{
    struct tare_stream *stream =
        stream_of(rewrite, thread, ORIGIN + rewrite->trace->threads.items[thread].start);
    struct trace_tally *added = tare_tallies_add(tallies, stream, tally.type, tally.name, 0);

    if (added)
        *added = tally;
}

static void copy_tallies(struct rewrite *rewrite, struct rewritten_file *own, uint32_t number)
{
    const struct trace_thread *thread = &rewrite->trace->threads.items[number];
    struct tare_tallies tallies = {0};
    const struct trace_process *process = &rewrite->trace->processes.items[thread->process];

    EACH (total, &thread->tallies)
        add_tally(rewrite, number, &tallies,
                  (struct trace_tally){.name = id_of(rewrite, own, total->name),
                                       .around_samples = total->around_samples,
                                       .unfinished = total->unfinished,
                                       .calls = total->calls,
                                       .total_ticks = total->total_ns,
                                       .self_ticks = total->self_ns,
                                       .min_ticks = UINT64_MAX});
    for (uint32_t id = 0; number == process->first_thread && id < process->samplings.count; id++) {
        const struct trace_sampling *sampling = &process->samplings.items[id];
        if (sampling->calls)
            add_tally(rewrite, number, &tallies,
                      (struct trace_tally){.name = sample_id(rewrite, thread->process, id),
                                           .type = TALLY_SAMPLING,
                                           .calls = sampling->calls,
                                           .all_ticks = sampling->ns,
                                           .sampled_calls = sampling->sampled_calls,
                                           .sampled_ticks = sampling->sampled_ns});
    }
    tare_tallies_close(&tallies, &own->file);
}

int rewrite_close_process(struct rewrite *rewrite, uint32_t number, double end)
{
    const struct trace_process *process = &rewrite->trace->processes.items[number];
    struct rewritten_file *own = rewrite->files.items[number];

    for (uint32_t thread = process->first_thread;
         thread < process->first_thread + process->thread_count; thread++) {
        copy_tallies(rewrite, own, thread);
        if (rewrite->streams[thread].file)
            tare_stream_close(&rewrite->streams[thread]);
    }
    if (ticks_at(end) > ticks_at((double)process->start))
        tare_file_anchor(&own->file, (struct trace_anchor){ticks_at(end), ticks_at(end)});
    tare_file_set_end(&own->file, process->header.end_ticks ? ticks_at(end) : 0);
    int error = tare_file_close(&own->file);
    if (error)
        return cannot_write(own->file.path, error);
    trace_pack(own->file.path);
    return 0;
}

void rewrite_free(struct rewrite *rewrite)
{
    EACH (own, &rewrite->files) {
        tare_map_free(&(*own)->ids);
        free(*own);
    }
    free(rewrite->files.items);
    free(rewrite->streams);
}
