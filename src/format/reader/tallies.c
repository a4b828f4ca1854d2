/* Reads the sums that threads keep in place, and scales those that come from a sample. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "format/reader/private.h"

static struct trace_tally from_version_1(const void *stored)
{
    struct trace_tally_1 old;

    memcpy(&old, stored, sizeof old);
    return (struct trace_tally){.name = old.name,
                                .calls = old.calls,
                                .total_ticks = old.total_ticks,
                                .self_ticks = old.self_ticks,
                                .min_ticks = UINT64_MAX};
}

static int add_tally(struct trace_stream *stream, const struct trace_tally *tally, uint64_t offset)
{
    struct trace_file *file = stream->file;

    if (tally->type != TALLY_TRAFFIC &&
        (tally->name > TRACE_NAMES_MAX || file_name(file, tally->name) == TRACE_NO_NAME))
        return file_corrupt(file, offset, "a tally has a name that was never defined");
    struct trace_tally *kept = ARRAY_APPEND(&stream->tallies);
    if (!kept)
        return reader_out_of_memory(file->reader);
    *kept = *tally;
    if (tally->type == TALLY_REGION)
        stream->last_ticks = MAX(stream->last_ticks, tally->latest);
    return 0;
}

static int read_chunk(struct trace_stream *stream, struct chunk_place place)
{
    uint64_t offset = (uint64_t)place.block * TRACE_BLOCK + sizeof(struct trace_chunk);
    bool is_old = process_of(stream->file)->header.version == 1;
    size_t size = is_old ? sizeof(struct trace_tally_1) : sizeof(struct trace_tally);
    char *bytes = malloc(place.size);

    if (!bytes)
        return reader_out_of_memory(stream->file->reader);
    ssize_t got = file_read(stream->file, bytes, place.size - sizeof(struct trace_chunk), offset);
    int error = got < 0 ? (int)got : 0;
    for (size_t at = 0; !error && at + size <= (size_t)got; at += size) {
        struct trace_tally tally =
            is_old ? from_version_1(bytes + at) : *(struct trace_tally *)(bytes + at);
        if (tally.name && tally.type <= TALLY_COUNTER)
            error = add_tally(stream, &tally, offset + at);
    }
    free(bytes);
    return error;
}

int thread_read_tallies(struct trace_thread *thread)
{
    struct trace_stream *stream = thread->stream;
    int error = 0;

    stream->tallies.count = 0;
    for (size_t i = 0; !error && i < stream->tally_chunks.count; i++)
        error = read_chunk(stream, stream->tally_chunks.items[i]);
    return error;
}

static uint64_t rounded(double number)
{
    return (uint64_t)MIN(number + 0.5, READER_TIME_MAX);
}

static uint64_t ticks_to_ns(const struct trace_file *file, uint64_t ticks, double factor)
{
    return rounded((double)ticks * file->ns_per_tick * factor);
}

static int add_sampling(struct trace_process *process, const struct trace_tally *tally)
{
    if (ARRAY_EXTEND(&process->samplings, tally->name + 1))
        return reader_out_of_memory(process->file->reader);
    struct trace_sampling *sampling = &process->samplings.items[tally->name];
    sampling->calls += tally->calls;
    sampling->ns += ticks_to_ns(process->file, tally->all_ticks, 1);
    sampling->sampled_calls += tally->sampled_calls;
    sampling->sampled_ns += ticks_to_ns(process->file, tally->sampled_ticks, 1);
    return 0;
}

struct trace_scale trace_scale_of(const struct trace_process *process, uint32_t sample)
{
    const struct trace_sampling *sampling =
        sample < process->samplings.count ? &process->samplings.items[sample] : NULL;

    if (!sampling || !sampling->sampled_calls || !sampling->sampled_ns)
        return (struct trace_scale){.calls = 1, .time = 1};
    double calls = (double)sampling->calls / (double)sampling->sampled_calls;
    double time = (double)sampling->ns / (double)sampling->sampled_ns;
    /* If the mean team took over twice as long as the mean sampled one, the sample is not like it.
     */
    bool misses_time = time > 2 * calls;
    return (struct trace_scale){.calls = calls,
                                .time = misses_time ? calls : time,
                                .is_estimate = sampling->calls != sampling->sampled_calls ||
                                               sampling->ns != sampling->sampled_ns,
                                .misses_time = misses_time};
}

double trace_missed_ns(const struct trace_process *process, uint32_t sample)
{
    struct trace_scale scale = trace_scale_of(process, sample);

    if (!scale.misses_time)
        return 0;
    const struct trace_sampling *sampling = &process->samplings.items[sample];
    return (double)sampling->ns - scale.time * (double)sampling->sampled_ns;
}

static int add_total(struct trace_thread *thread, const struct trace_tally *tally)
{
    const struct trace_file *file = thread->stream->file;
    struct trace_scale scale = trace_scale_of(process_of(file), tally->sample);
    struct trace_total *total = ARRAY_APPEND(&thread->tallies);

    if (!total)
        return reader_out_of_memory(file->reader);
    *total = (struct trace_total){
        .name = file_name(file, tally->name),
        .calls = scale.is_estimate ? rounded((double)tally->calls * scale.calls) : tally->calls,
        .unfinished = tally->unfinished,
        .total_ns = ticks_to_ns(file, tally->total_ticks, scale.time),
        .self_ns = ticks_to_ns(file, tally->self_ticks, scale.time),
        .min_ns = tally->min_ticks <= tally->max_ticks ? ticks_to_ns(file, tally->min_ticks, 1)
                                                       : UINT64_MAX,
        .max_ns = ticks_to_ns(file, tally->max_ticks, 1),
        .is_estimate = scale.is_estimate,
        .around_samples = tally->around_samples};
    if (tally->running)
        total->running_since = file_time(file, tally->latest);
    if (file->reader->following || !tally->open_since)
        return 0;
    total->unfinished++;
    total->total_ns += MAX(thread->end - file_time(file, tally->open_since), 0);
    if (tally->running)
        total->self_ns += MAX(thread->end - total->running_since, 0);
    return 0;
}

static int add_traffic(struct trace_thread *thread, const struct trace_tally *tally)
{
    struct trace_traffic *traffic = ARRAY_APPEND(&thread->traffic);

    if (!traffic)
        return reader_out_of_memory(thread->stream->file->reader);
    *traffic = (struct trace_traffic){.peer = (int32_t)(tally->name - TALLY_PEER_OFFSET),
                                      .messages = tally->calls,
                                      .bytes = tally->bytes};
    return 0;
}

static int add_count(struct trace_thread *thread, const struct trace_tally *tally)
{
    const struct trace_file *file = thread->stream->file;
    struct trace_count *count = ARRAY_APPEND(&thread->counts);

    if (!count)
        return reader_out_of_memory(file->reader);
    *count = count_of_tally(tally);
    count->name = file_name(file, tally->name);
    count->ns = ticks_to_ns(file, tally->counted_ticks, 1);
    count->first = tally->calls ? file_time(file, tally->first_ticks) : 0;
    count->last = tally->calls ? file_time(file, tally->last_ticks) : 0;
    return 0;
}

static int settle_tally(struct trace_thread *thread, const struct trace_tally *tally)
{
    switch (tally->type) {
    case TALLY_SAMPLING:
        return add_sampling(process_of(thread->stream->file), tally);
    case TALLY_REGION:
        return add_total(thread, tally);
    case TALLY_COUNTER:
        return add_count(thread, tally);
    default:
        return add_traffic(thread, tally);
    }
}

static int settle_thread(struct trace_thread *thread, enum tally_type type)
{
    int error = 0;

    for (size_t i = 0; !error && i < thread->stream->tallies.count; i++) {
        const struct trace_tally *tally = &thread->stream->tallies.items[i];
        if (tally->type == type)
            error = settle_tally(thread, tally);
    }
    return error;
}

int reader_settle_tallies(struct reader *reader)
{
    /* Samplings come first, since they scale the regions of all threads. */
    static const enum tally_type order[] = {TALLY_SAMPLING, TALLY_REGION, TALLY_TRAFFIC,
                                            TALLY_COUNTER};
    struct trace *trace = &reader->trace;
    int error = 0;

    for (size_t i = 0; i < trace->processes.count; i++) {
        free(trace->processes.items[i].samplings.items);
        memset(&trace->processes.items[i].samplings, 0, sizeof trace->processes.items[i].samplings);
    }
    for (size_t i = 0; i < trace->threads.count; i++) {
        struct trace_thread *thread = &trace->threads.items[i];
        thread->tallies.count = thread->traffic.count = thread->counts.count = 0;
    }
    for (size_t step = 0; step < COUNT_OF(order); step++)
        for (size_t i = 0; !error && i < trace->threads.count; i++)
            error = settle_thread(&trace->threads.items[i], order[step]);
    return error;
}
