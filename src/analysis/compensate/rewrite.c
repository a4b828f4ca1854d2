#include "analysis/compensate/rewrite.h"

#include <inttypes.h>

#include "analysis/output/destination.h"
#include "analysis/pass.h"
#include "format/packed.h"
#include "format/reader/inline.h"
#include "format/writer.h"

enum {
    ORIGIN = 1 << 20 /* the ticks at time 0, since 0 ticks stand for no time */
};

struct file_rewriter {
    const struct moved_trace *moved;
    const struct trace_process *process;
    struct tare_file file;
    ARRAY(uint32_t) ids; /* by name of the trace: its id in the new file, or 0 */
    uint32_t id_count;

    /* Of the thread that is being written. */
    const struct trace_thread *thread;
    struct tare_stream stream;
    struct steps steps;
};

static struct trace_header header_for(const struct moved_trace *moved, uint32_t index)
{
    const struct trace_process *processes = moved->trace->processes.items;
    struct trace_header header = processes[index].header;
    int64_t time = clocks_time(moved->clocks, index, processes[index].start);
    uint64_t start = ORIGIN + time;

    header.flags |= FILE_MAPPED | FILE_COMPENSATED;
    header.realtime_ns =
        processes->header.realtime_ns + (time - clocks_time(moved->clocks, 0, processes->start));
    header.first = (struct trace_anchor){start, start};
    header.latest[0] = (struct trace_anchor){start + 1, start + 1};
    header.latest_index = 0;
    header.stop_cause = 0;
    header.end_ticks = 0;
    header.sync_count = 1;
    header.syncs[0] = (struct trace_sync){start, 0, moved->clocks->facts[index].uncertainty_ns};
    return header;
}

/* Defines the name in the new file at its first use. */
static uint32_t id_of(struct file_rewriter *rewriter, uint32_t index)
{
    uint32_t *id = AT(&rewriter->ids, index);

    if (!*id) {
        const struct trace_name *name = &rewriter->moved->trace->names.items[index];
        *id = ++rewriter->id_count;
        tare_file_define(&rewriter->file, (struct trace_definition){*id, name->kind, name->flags},
                         name->text, name->unit);
    }
    return *id;
}

/* From an id of the old file, by which a budget names a sampled parallel region, to that of the
 * new. 0 stays 0. */
static uint32_t sample_id(struct file_rewriter *rewriter, uint32_t id)
{
    uint32_t name = trace_name_of(rewriter->process, id);

    return name == TRACE_NO_NAME ? 0 : id_of(rewriter, name);
}

/* Opens the thread's stream at its first use, so that a thread with nothing to write has none. */
static struct tare_stream *stream_from(struct file_rewriter *rewriter, uint64_t ticks)
{
    if (!rewriter->stream.file)
        tare_stream_open(&rewriter->stream, &rewriter->file, rewriter->thread->tid, ticks);
    return &rewriter->stream;
}

/* A reading of counters starts with its own cost. That has been taken off, so it becomes 0. */
static void put_reading(struct tare_stream *stream, uint64_t ticks, const struct trace_event *event)
{
    OWNED *payload = memcpy(NEW(char, event->payload_size), event->payload, event->payload_size);

    memset(payload, 0, sizeof(struct trace_reading));
    tare_stream_put(stream, ticks, event->type, event->flags, payload, event->payload_size);
}

HOT void rewrite_event(void *context, const struct trace_event *event)
{
    struct file_rewriter *rewriter = context;
    uint64_t ticks = ORIGIN + steps_next(&rewriter->steps, rewriter->moved->steps, event->thread);
    struct tare_stream *stream = stream_from(rewriter, ticks);
    struct openmp_weight weight;

    if (event->type == TRACE_BEGIN) {
        tare_stream_begin(stream, ticks, id_of(rewriter, event->name));
    } else if (event->type == TRACE_END) {
        tare_stream_end(stream, ticks, event->flags);
    } else if (is_type(event->type, NAMED_TYPES)) {
        struct trace_span named = {id_of(rewriter, event->name), event->id};
        bool has_id = event->type != TRACE_MARK && event->type != TRACE_CALLER;
        tare_stream_put(stream, ticks, event->type, event->flags, &named,
                        has_id ? sizeof named : sizeof named.name);
    } else if (event->type == TRACE_GAP) {
        tare_stream_note_gap(stream, rewriter->thread->dropped, ticks + event->duration);
    } else if (event->type == OPENMP_WEIGHT && PAYLOAD(event, &weight)) {
        weight.sample = sample_id(rewriter, weight.sample);
        tare_stream_put(stream, ticks, event->type, 0, &weight, sizeof weight);
    } else if (event->type == TRACE_READING) {
        put_reading(stream, ticks, event);
    } else if (event->type != TRACE_STALL && event->type != TRACE_COST) {
        tare_stream_put(stream, ticks, event->type, event->flags, event->payload,
                        event->payload_size);
    }
}

static void add_tally(struct file_rewriter *rewriter, struct tare_tallies *tallies,
                      struct trace_tally tally)
{
    uint64_t start = ORIGIN + clocks_time(rewriter->moved->clocks, rewriter->thread->process,
                                          rewriter->thread->start);
    struct trace_tally *added =
        tare_tallies_add(tallies, stream_from(rewriter, start), tally.type, tally.name, 0);

    if (added)
        *added = tally;
}

/* Counts keep the durations that were measured, since the counters have risen during those. */
static struct trace_tally tally_of_count(struct file_rewriter *rewriter,
                                         const struct trace_count *count)
{
    const struct clocks *clocks = rewriter->moved->clocks;
    uint32_t process = rewriter->thread->process;

    return (struct trace_tally){.name = id_of(rewriter, count->name),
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

static void copy_tallies(struct file_rewriter *rewriter, bool with_samplings)
{
    struct tare_tallies tallies = {0};

    EACH (total, &rewriter->thread->tallies)
        add_tally(rewriter, &tallies,
                  (struct trace_tally){.name = id_of(rewriter, total->name),
                                       .around_samples = total->around_samples,
                                       .unfinished = total->unfinished,
                                       .calls = total->calls,
                                       .total_ticks = total->total_ns,
                                       .self_ticks = total->self_ns,
                                       .min_ticks = UINT64_MAX});
    EACH (count, &rewriter->thread->counts)
        add_tally(rewriter, &tallies, tally_of_count(rewriter, count));
    for (uint32_t id = 0; with_samplings && id < rewriter->process->samplings.count; id++) {
        const struct trace_sampling *sampling = &rewriter->process->samplings.items[id];
        if (sampling->calls)
            add_tally(rewriter, &tallies,
                      (struct trace_tally){.name = sample_id(rewriter, id),
                                           .type = TALLY_SAMPLING,
                                           .calls = sampling->calls,
                                           .all_ticks = sampling->ns,
                                           .sampled_calls = sampling->sampled_calls,
                                           .sampled_ticks = sampling->sampled_ns});
    }
    tare_tallies_close(&tallies, &rewriter->file);
}

static int rewrite_thread(struct file_rewriter *rewriter, uint32_t number)
{
    struct trace *trace = rewriter->moved->trace;

    rewriter->thread = &trace->threads.items[number];
    rewriter->stream.file = NULL;
    rewriter->steps = (struct steps){0};
    struct trace_cursor *cursor = must(trace_read_thread(trace, number, ALL_TYPES));
    int error = logged(trace_visit(cursor, UINT64_MAX, rewrite_event, rewriter));
    trace_cursor_close(cursor);
    copy_tallies(rewriter, number == rewriter->process->first_thread);
    if (rewriter->stream.file)
        tare_stream_close(&rewriter->stream);
    return error;
}

/* Defines the names of MPI's calls even if no event uses them. They tell which calls the process
 * has made, also while recording was off. */
static void keep_names_of_calls(struct file_rewriter *rewriter)
{
    const struct trace_name *names = rewriter->moved->trace->names.items;

    EACH (index, &rewriter->process->names)
        if (*index != TRACE_NO_NAME && names[*index].kind == KIND_MPI &&
            names[*index].callee == TRACE_NO_NAME)
            id_of(rewriter, *index);
}

static void copy_properties(struct file_rewriter *rewriter)
{
    const struct trace_process *process = rewriter->process;
    /* This one counts from the first anchor, which the new file has at the process's start. */
    char *before = text_of("%" PRId64, process->start - process_began(process));

    EACH (property, &process->properties) {
        bool is_before = strcmp(property->key, TRACE_BEFORE) == 0;
        tare_file_property(&rewriter->file, property->key, is_before ? before : property->value);
    }
    free(before);
}

static int rewrite_contents(struct file_rewriter *rewriter, uint64_t end)
{
    const struct trace_process *process = rewriter->process;
    int error = 0;

    copy_properties(rewriter);
    keep_names_of_calls(rewriter);
    for (uint32_t i = 0; !error && i < process->thread_count; i++)
        error = rewrite_thread(rewriter, process->first_thread + i);
    if (end > rewriter->file.header->first.ticks)
        tare_file_anchor(&rewriter->file, (struct trace_anchor){end, end});
    tare_file_set_end(&rewriter->file, process->header.end_ticks ? end : 0);
    return error;
}

/* A trace that is a single file may have any name, but in a folder the reader needs a usual one. */
static char *path_for(const struct trace *trace, const struct trace_process *process,
                      const char *folder)
{
    const char *name = basename(process->path), *suffix = strrchr(name, '.');

    if (trace->processes.count > 1 || (*name != '.' && suffix && strcmp(suffix, TRACE_SUFFIX) == 0))
        return text_of("%s/%s", folder, name);
    return text_of("%s/process" TRACE_SUFFIX, folder);
}

int rewrite_process(const struct moved_trace *moved, uint32_t index, const char *folder)
{
    struct file_rewriter rewriter = {.moved = moved,
                                     .process = &moved->trace->processes.items[index]};
    struct trace_header header = header_for(moved, index);
    OWNED *path = path_for(moved->trace, rewriter.process, folder);
    int error = tare_file_create_as(&rewriter.file, path, &header);

    if (error)
        return cannot_write(path, error);
    error = rewrite_contents(&rewriter, ORIGIN + whole_ns(moved_end_of(moved, index)));
    int unwritten = tare_file_close(&rewriter.file);
    free(rewriter.ids.items);
    if (error)
        return error;
    if (unwritten)
        return cannot_write(path, unwritten);
    trace_pack_new(path);
    return 0;
}
