/* Puts all files on one timeline. A file's anchors turn its ticks into its node's raw clock. One
 * process of each node, whose header is `node` below, relates that clock to the others: by its
 * syncs to rank 0's clock, or else by its real time. One process of the whole trace, `origin`,
 * relates rank 0's clock to real time. The sums wrap on purpose, so that no header can make them
 * overflow. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "format/reader/private.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define DRIFT_MAX 0.5 /* syncs that show more are wrong */

static bool is_synced(const struct trace_header *header)
{
    return header->sync_count || header->rank == 0;
}

static bool is_better_reference(const struct trace_header *a, const struct trace_header *b)
{
    if (is_synced(a) != is_synced(b))
        return is_synced(a);
    if (is_synced(a) && a->rank != b->rank)
        return (uint32_t)a->rank < (uint32_t)b->rank;
    return a->first.ns < b->first.ns;
}

static double drift_of(const struct trace_header *header)
{
    const struct trace_sync *syncs = header->syncs;

    if (header->sync_count < 2 || syncs[1].ns <= syncs[0].ns)
        return 0;
    double drift = (double)(int64_t)((uint64_t)syncs[1].offset_ns - (uint64_t)syncs[0].offset_ns) /
                   (double)(syncs[1].ns - syncs[0].ns);
    return fabs(drift) < DRIFT_MAX ? drift : 0;
}

/* What rank 0's raw clock read when the node's read `ns`. */
static uint64_t synced_ns(const struct trace_header *node, uint64_t ns)
{
    if (!node->sync_count)
        return ns;
    double drifted = drift_of(node) * (double)(int64_t)(ns - node->syncs[0].ns);
    return ns + node->syncs[0].offset_ns + (int64_t)(drifted + (drifted < 0 ? -0.5 : 0.5));
}

/* The real time when the node's raw clock read `ns`, as `origin` would tell it. */
static uint64_t real_ns(const struct trace_header *origin, const struct trace_header *node,
                        uint64_t ns)
{
    if (!node->sync_count) /* rank 0 of another job has a clock of its own */
        return node->realtime_ns + (ns - node->first.ns);
    return origin->realtime_ns + (synced_ns(node, ns) - synced_ns(origin, origin->first.ns));
}

static int place_process(struct trace_process *process, const struct trace_header *origin,
                         const struct trace_header *node)
{
    struct trace_file *file = process->file;

    file->first_time = real_ns(origin, node, process->header.first.ns) - origin->realtime_ns;
    if (fabs((double)file->first_time) > 2 * READER_TIME_MAX)
        return file_corrupt(file, 0, "its clock is decades away from the other files'");
    file->ns_per_tick *= 1 + drift_of(node);
    process->clock_drift = -drift_of(node);
    process->clock_offset_ns = node->sync_count ? -(uint64_t)node->syncs[0].offset_ns : 0;
    for (uint32_t i = 0; i < node->sync_count; i++)
        process->clock_uncertainty_ns =
            MAX(process->clock_uncertainty_ns, node->syncs[i].uncertainty_ns);
    return 0;
}

static int place_processes(struct reader *reader)
{
    struct trace_process *processes = reader->trace.processes.items;
    size_t count = reader->trace.processes.count, origin = 0;
    struct tare_map nodes = {0}; /* clock domain -> process + 1 */
    int error = 0;

    for (size_t i = 0; i < count && !error; i++) {
        const struct trace_header *header = &processes[i].header;
        uint64_t *node = tare_map_add(&nodes, header->clock_domain, 0);
        if (!node)
            error = reader_out_of_memory(reader);
        else if (!*node || is_better_reference(header, &processes[*node - 1].header))
            *node = i + 1;
        if (is_better_reference(header, &processes[origin].header))
            origin = i;
    }
    for (size_t i = 0; i < count && !error; i++) {
        const uint64_t *node = tare_map_find(&nodes, processes[i].header.clock_domain, 0);
        assert(node && *node);
        error =
            place_process(&processes[i], &processes[origin].header, &processes[*node - 1].header);
    }
    tare_map_free(&nodes);
    return error;
}

static void time_process(struct trace_process *process)
{
    const struct trace_header *header = &process->header;
    const struct trace_file *file = process->file;
    uint64_t anchor = header->latest[header->latest_index].ticks;

    process->ns_per_tick = file->ns_per_tick;
    process->anchor_time = process->start = process->end = file->first_time;
    if (header->end_ticks || anchor)
        process->end = file_time(file, header->end_ticks ? header->end_ticks : anchor);
    process->end = MAX(process->end, process->start);
}

static void time_thread(struct trace_thread *thread, struct trace_process *process)
{
    const struct trace_stream *stream = thread->stream;

    thread->start = file_time(process->file, stream->first_ticks);
    thread->end = MAX(thread->start, file_time(process->file, stream->end.ticks));
    if (stream->last_ticks)
        thread->end = MAX(thread->end, file_time(process->file, stream->last_ticks));
    if (thread->dropped && stream->dropped_until)
        thread->end = MAX(thread->end, file_time(process->file, stream->dropped_until));
    process->start = MIN(process->start, thread->start);
    process->end = MAX(process->end, thread->end);
}

/* A silent thread has lasted as long as its process, unless its last events may be missing. */
static bool lasts_until_exit(const struct trace_thread *thread, const struct trace_process *process)
{
    return !thread->stream->exited && !thread->dropped && !process->truncated &&
           (process->header.end_ticks || (process->header.flags & FILE_MAPPED));
}

static void time_everything(struct trace *trace)
{
    struct trace_process *processes = trace->processes.items;
    struct trace_thread *threads = trace->threads.items;

    for (size_t i = 0; i < trace->processes.count; i++)
        time_process(&processes[i]);
    for (size_t i = 0; i < trace->threads.count; i++)
        time_thread(&threads[i], &processes[threads[i].process]);
    for (size_t i = 0; i < trace->threads.count; i++)
        if (lasts_until_exit(&threads[i], &processes[threads[i].process]))
            threads[i].end = processes[threads[i].process].end;
    trace->end = 0;
    for (size_t i = 0; i < trace->processes.count; i++)
        trace->end = MAX(trace->end, processes[i].end);
}

static void start_at_zero(struct trace *trace)
{
    int64_t origin = INT64_MAX;

    time_everything(trace);
    for (size_t i = 0; i < trace->processes.count; i++)
        origin = MIN(origin, trace->processes.items[i].start);
    for (size_t i = 0; i < trace->processes.count; i++)
        trace->processes.items[i].file->first_time -= origin;
    time_everything(trace);
}

static int compare_processes(const void *left, const void *right)
{
    const struct trace_process *a = left, *b = right;

    if (a->header.rank != b->header.rank)
        return COMPARE((uint32_t)a->header.rank, (uint32_t)b->header.rank);
    if (a->start != b->start)
        return COMPARE(a->start, b->start);
    return COMPARE(a->file->process, b->file->process);
}

static int compare_threads(const void *left, const void *right)
{
    const struct trace_thread *a = left, *b = right;

    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->tid, b->tid);
}

static void sort_everything(struct trace *trace)
{
    struct trace_process *processes = trace->processes.items;
    struct trace_thread *threads = trace->threads.items;

    qsort(processes, trace->processes.count, sizeof *processes, compare_processes);
    for (size_t i = 0; i < trace->processes.count; i++)
        processes[i].file->process = i;
    for (size_t i = 0; i < trace->threads.count; i++)
        threads[i].process = threads[i].stream->file->process;
    if (threads)
        qsort(threads, trace->threads.count, sizeof *threads, compare_threads);
    for (size_t i = trace->threads.count; i-- > 0;) {
        processes[threads[i].process].first_thread = i;
        processes[threads[i].process].thread_count++;
    }
}

/* Of the files with one pid on one node, all but the latest have ended in exec, or in an exit. */
static int find_replaced(struct reader *reader)
{
    struct trace_process *processes = reader->trace.processes.items;
    struct tare_map latest = {0}; /* node, run and pid -> process + 1 */
    size_t i = 0;

    for (; i < reader->trace.processes.count; i++) {
        const struct trace_header *header = &processes[i].header;
        if (header->flags & FILE_SAMPLER)
            continue;
        uint64_t node = header->clock_domain ^ tare_hash_text(header->host);
        uint64_t *slot = tare_map_add(&latest, node + header->run, header->pid);
        if (!slot)
            break;
        struct trace_process *earlier = *slot ? &processes[*slot - 1] : NULL;
        if (earlier && earlier->header.first.ns > header->first.ns)
            earlier = &processes[i];
        else
            *slot = i + 1;
        if (earlier)
            earlier->replaced = !earlier->header.end_ticks;
    }
    tare_map_free(&latest);
    return i < reader->trace.processes.count ? reader_out_of_memory(reader) : 0;
}

int reader_lay_timeline(struct reader *reader)
{
    struct trace *trace = &reader->trace;

    if (reader->following) {
        for (size_t i = 0; i < trace->processes.count; i++)
            trace->processes.items[i].file->first_time =
                trace->processes.items[i].header.realtime_ns;
        time_everything(trace);
    } else if (trace->processes.count) {
        int error = place_processes(reader);
        if (error)
            return error;
        start_at_zero(trace);
        sort_everything(trace);
    }
    return find_replaced(reader);
}
