#include "analysis/compensate/rewrite.h"

#include "analysis/output/destination.h"
#include "analysis/pass.h"
#include "format/packed.h"
#include "format/reader/inline.h"
#include "format/writer.h"

enum {
    ORIGIN = 1 << 20 /* since 0 ticks stand for none */
};

struct rewrite {
    const struct moving *moving;
    const struct trace_process *process;
    struct tare_file file;
    ARRAY(uint32_t) ids; /* by name */
    uint32_t id_count;

    /* Of the thread that is being written. */
    const struct trace_thread *thread;
    struct tare_stream stream;
    struct steps steps;
};

static struct trace_header header_for(const struct moving *moving, uint32_t index)
{
    const struct trace_process *processes = moving->trace->processes.items;
    struct trace_header header = processes[index].header;
    int64_t time = clocks_time(moving->clocks, index, processes[index].start);
    uint64_t start = ORIGIN + time;

    header.flags |= FILE_MAPPED | FILE_COMPENSATED;
    header.realtime_ns =
        processes->header.realtime_ns + (time - clocks_time(moving->clocks, 0, processes->start));
    header.first = (struct trace_anchor){start, start};
    header.latest[0] = (struct trace_anchor){start + 1, start + 1};
    header.latest_index = header.stop_cause = header.end_ticks = 0;
    header.sync_count = 1;
    header.syncs[0] = (struct trace_sync){start, 0, moving->clocks->facts[index].uncertainty_ns};
    return header;
}

static uint32_t id_of(struct rewrite *rewrite, uint32_t index)
{
    uint32_t *id = AT(&rewrite->ids, index);

    if (!*id) {
        const struct trace_name *name = &rewrite->moving->trace->names.items[index];
        *id = ++rewrite->id_count;
        tare_file_define(&rewrite->file, (struct trace_definition){*id, name->kind, name->flags},
                         name->text, name->unit);
    }
    return *id;
}

/* 0 stays 0. */
static uint32_t sample_id(struct rewrite *rewrite, uint32_t id)
{
    uint32_t name = trace_name_of(rewrite->process, id);

    return name == TRACE_NO_NAME ? 0 : id_of(rewrite, name);
}

static struct tare_stream *stream_from(struct rewrite *rewrite, uint64_t ticks)
{
    if (!rewrite->stream.file)
        tare_stream_open(&rewrite->stream, &rewrite->file, rewrite->thread->tid, ticks);
    return &rewrite->stream;
}

/* Its cost has been taken off. */
static void put_reading(struct tare_stream *stream, uint64_t ticks, const struct trace_event *event)
{
    OWNED *payload = memcpy(NEW(char, event->payload_size), event->payload, event->payload_size);

    memset(payload, 0, sizeof(struct trace_reading));
    tare_stream_put(stream, ticks, event->type, event->flags, payload, event->payload_size);
}

HOT void rewrite_event(void *context, const struct trace_event *event)
{
    struct rewrite *rewrite = context;
    uint64_t ticks = ORIGIN + steps_next(&rewrite->steps, rewrite->moving->steps, event->thread);
    struct tare_stream *stream = stream_from(rewrite, ticks);
    struct openmp_weight weight;

    if (event->type == TRACE_BEGIN) {
        tare_stream_begin(stream, ticks, id_of(rewrite, event->name));
    } else if (event->type == TRACE_END) {
        tare_stream_end(stream, ticks, event->flags);
    } else if (is_type(event->type, NAMED_TYPES)) {
        struct trace_span named = {id_of(rewrite, event->name), event->id};
        tare_stream_put(stream, ticks, event->type, event->flags, &named,
                        event->type == TRACE_MARK || event->type == TRACE_CALLER ? sizeof named.name
                                                                                 : sizeof named);
    } else if (event->type == TRACE_GAP) {
        tare_stream_note_gap(stream, rewrite->thread->dropped, ticks + event->duration);
    } else if (event->type == OPENMP_WEIGHT && PAYLOAD(event, &weight)) {
        weight.sample = sample_id(rewrite, weight.sample);
        tare_stream_put(stream, ticks, event->type, 0, &weight, sizeof weight);
    } else if (event->type == TRACE_READING) {
        put_reading(stream, ticks, event);
    } else if (event->type != TRACE_STALL && event->type != TRACE_COST) {
        tare_stream_put(stream, ticks, event->type, event->flags, event->payload,
                        event->payload_size);
    }
}

static void add_tally(struct rewrite *rewrite, struct tare_tallies *tallies,
                      struct trace_tally tally)
{
    uint64_t start = ORIGIN + clocks_time(rewrite->moving->clocks, rewrite->thread->process,
                                          rewrite->thread->start);
    struct trace_tally *added =
        tare_tallies_add(tallies, stream_from(rewrite, start), tally.type, tally.name, 0);

    if (added)
        *added = tally;
}

/* They keep the times of the run that was measured, since the counters have risen in those. */
static struct trace_tally tally_of_count(struct rewrite *rewrite, const struct trace_count *count)
{
    const struct clocks *clocks = rewrite->moving->clocks;
    uint32_t process = rewrite->thread->process;

    return (struct trace_tally){.name = id_of(rewrite, count->name),
                                .type = TALLY_COUNTER,
                                .counter = count->counter,
                                .status = count->status,
                                .self_status = count->self_status,
                                .can_move = count->can_move,
                                .calls = count->calls,
                                .rise = count->total,
                                .self_rise = count->self,
                                .overhead = count->overhead,
                                .counted_ticks = count->ns,
                                .first_ticks = ORIGIN + clocks_time(clocks, process, count->first),
                                .last_ticks = ORIGIN + clocks_time(clocks, process, count->last)};
}

static void copy_tallies(struct rewrite *rewrite, bool with_samplings)
{
    struct tare_tallies tallies = {0};

    EACH (total, &rewrite->thread->tallies)
        add_tally(rewrite, &tallies,
                  (struct trace_tally){.name = id_of(rewrite, total->name),
                                       .around_samples = total->around_samples,
                                       .unfinished = total->unfinished,
                                       .calls = total->calls,
                                       .total_ticks = total->total_ns,
                                       .self_ticks = total->self_ns,
                                       .min_ticks = UINT64_MAX});
    EACH (count, &rewrite->thread->counts)
        add_tally(rewrite, &tallies, tally_of_count(rewrite, count));
    for (uint32_t id = 0; with_samplings && id < rewrite->process->samplings.count; id++) {
        const struct trace_sampling *sampling = &rewrite->process->samplings.items[id];
        if (sampling->calls)
            add_tally(rewrite, &tallies,
                      (struct trace_tally){.name = sample_id(rewrite, id),
                                           .type = TALLY_SAMPLING,
                                           .calls = sampling->calls,
                                           .all_ticks = sampling->ns,
                                           .sampled_calls = sampling->sampled_calls,
                                           .sampled_ticks = sampling->sampled_ns});
    }
    tare_tallies_close(&tallies, &rewrite->file);
}

static int rewrite_thread(struct rewrite *rewrite, uint32_t number)
{
    struct trace *trace = rewrite->moving->trace;

    rewrite->thread = &trace->threads.items[number];
    rewrite->stream.file = NULL;
    rewrite->steps = (struct steps){0};
    struct trace_cursor *cursor = must(trace_read_thread(trace, number, ALL_TYPES));
    int error = logged(trace_visit(cursor, UINT64_MAX, rewrite_event, rewrite));
    trace_cursor_close(cursor);
    copy_tallies(rewrite, number == rewrite->process->first_thread);
    if (rewrite->stream.file)
        tare_stream_close(&rewrite->stream);
    return error;
}

/* They tell which MPI calls the process has made, also while recording was off. */
static void keep_names_of_calls(struct rewrite *rewrite)
{
    const struct trace_name *names = rewrite->moving->trace->names.items;

    EACH (index, &rewrite->process->names)
        if (*index != TRACE_NO_NAME && names[*index].kind == KIND_MPI &&
            names[*index].callee == TRACE_NO_NAME)
            id_of(rewrite, *index);
}

static int rewrite_contents(struct rewrite *rewrite, uint64_t end)
{
    const struct trace_process *process = rewrite->process;
    int error = 0;

    EACH (property, &process->properties)
        tare_file_property(&rewrite->file, property->key, property->value);
    keep_names_of_calls(rewrite);
    for (uint32_t i = 0; !error && i < process->thread_count; i++)
        error = rewrite_thread(rewrite, process->first_thread + i);
    if (end > rewrite->file.header->first.ticks)
        tare_file_anchor(&rewrite->file, (struct trace_anchor){end, end});
    tare_file_set_end(&rewrite->file, process->header.end_ticks ? end : 0);
    return error;
}

/* A single file may have been named in any way. */
static char *path_for(const struct trace *trace, const struct trace_process *process,
                      const char *folder)
{
    const char *name = basename(process->path), *suffix = strrchr(name, '.');

    if (trace->processes.count > 1 || (*name != '.' && suffix && strcmp(suffix, TRACE_SUFFIX) == 0))
        return text_of("%s/%s", folder, name);
    return text_of("%s/process" TRACE_SUFFIX, folder);
}

int rewrite_process(const struct moving *moving, uint32_t index, const char *folder)
{
    struct rewrite rewrite = {.moving = moving, .process = &moving->trace->processes.items[index]};
    struct trace_header header = header_for(moving, index);
    OWNED *path = path_for(moving->trace, rewrite.process, folder);
    int error = tare_file_create_as(&rewrite.file, path, &header);

    if (error)
        return cannot_write(path, error);
    error = rewrite_contents(&rewrite, ORIGIN + whole_ns(moved_end_of(moving, index)));
    int unwritten = tare_file_close(&rewrite.file);
    free(rewrite.ids.items);
    if (error || unwritten)
        return error ? error : cannot_write(path, unwritten);
    trace_pack_new(path);
    return 0;
}
