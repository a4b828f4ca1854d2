#include "analysis/code/samples.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "analysis/code/files.h"
#include "base/number.h"
#include "format/code_file.h"

#define NO_THREAD UINT32_MAX

#define SURELY_SAMPLED_NS 1000000000 /* a process that lives so long gets a sample */

/* A file of samples while it is read, one thread at a time. */
struct opened_code_file {
    struct code_samples *samples;
    const struct trace *file;
    ARRAY(uint32_t) places; /* by the file's names, plus 1 */
    uint32_t period_ns;
    uint32_t thread; /* of the trace */
    int64_t shift;   /* from the file's times to the trace's */
};

static uint32_t place_of(struct opened_code_file *source, uint32_t name)
{
    uint32_t *place = AT(&source->places, name);

    if (!*place)
        *place = number_of_text(&source->samples->places, source->file->names.items[name].text) + 1;
    return *place - 1;
}

static void add_loose(struct opened_code_file *source, uint32_t name, uint64_t count)
{
    struct code_sum *sum = AT(&source->samples->loose, place_of(source, name));

    sum->samples += count;
    sum->ns += count * source->period_ns;
    source->samples->facts.samples += count;
}

static void add_sample(void *context, const struct trace_event *event)
{
    struct opened_code_file *source = context;
    struct code_samples *samples = source->samples;

    if (source->thread == NO_THREAD) {
        add_loose(source, event->name, 1);
        return;
    }
    struct code_sample *sample =
        store_write(samples->store, source->thread, samples->counts[source->thread]++);
    *sample = (struct code_sample){.time = event->time + source->shift,
                                   .place = place_of(source, event->name),
                                   .ns = source->period_ns};
    samples->facts.samples++;
}

/* Thread id -> the first thread that has had it. */
static struct tare_map threads_by_id(const struct trace *trace, const struct trace_process *process)
{
    struct tare_map threads = {0};

    if (!process)
        return threads;
    for (uint32_t i = process->first_thread + process->thread_count; i-- > process->first_thread;)
        *map_at(&threads, trace->threads.items[i].tid, 0) = i;
    return threads;
}

static int read_threads(struct opened_code_file *source, struct trace *file,
                        const struct tare_map *known)
{
    int error = 0;

    for (uint32_t i = 0; !error && i < file->threads.count; i++) {
        const struct trace_thread *thread = &file->threads.items[i];
        const uint64_t *number = tare_map_find(known, thread->tid, 0);
        source->thread = number ? *number : NO_THREAD;
        source->samples->facts.lost += thread->dropped;
        EACH (tally, &thread->tallies)
            add_loose(source, tally->name, tally->calls);
        error = trace_pass(trace_read_thread(file, i, TRACE_TYPE(TRACE_MARK)), add_sample, source);
    }
    return error;
}

static void keep_longer(struct code_facts *facts, int64_t ns, const char *command)
{
    if (ns < facts->command_ns || (ns == facts->command_ns && strcmp(command, facts->command) <= 0))
        return;
    facts->command_ns = ns;
    snprintf(facts->command, sizeof facts->command, "%s", command);
}

/* Any will do, as long as it is the same for any number of partitions. */
static void keep_changed(struct code_facts *facts, const char *path)
{
    if (path && strncmp(path, facts->changed_binary, sizeof facts->changed_binary - 1) > 0)
        snprintf(facts->changed_binary, sizeof facts->changed_binary, "%s", path);
}

static bool has_source(const struct trace_process *sampled, const char *wanted)
{
    const char *source = trace_property(sampled, CODE_SOURCE);

    return source && strcmp(source, wanted) == 0;
}

static void note_file(struct code_facts *facts, const struct trace *file,
                      const struct trace_process *traced)
{
    const struct trace_process *sampled = file->processes.items;
    const char *command = trace_property(sampled, CODE_COMMAND);
    const char *program = trace_property(sampled, "program");

    if (!command)
        facts->files++;
    facts->bytes += file->bytes;
    facts->lost += sampled->header.dropped;
    if (has_source(sampled, CODE_FROM_USER_PERF))
        facts->without_kernel++;
    if (has_source(sampled, CODE_FROM_TIMERS))
        facts->by_timers++;
    if (traced && traced->header.rank >= 0)
        facts->sampled_ranks++;
    if (command && !sampled->header.end_ticks)
        facts->unfinished_commands++;
    keep_changed(facts, trace_changed_binary(file));
    if (!traced && program)
        keep_longer(facts, sampled->end - sampled->start, command ? command : program);
}

/* A release that knows no samples leaves them behind when it replaces a trace. */
static bool is_of_other_run(const struct trace_process *sampled, const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.run == sampled->header.run)
            return false;
    return trace->processes.count > 0;
}

static int read_opened(struct code_samples *samples, const struct trace *trace, uint32_t index,
                       struct trace *file)
{
    const struct trace_process *sampled = file->processes.items;
    const struct trace_process *traced =
        index == NO_PROCESS ? NULL : &trace->processes.items[index];
    const char *period = sampled ? trace_property(sampled, CODE_PERIOD) : NULL;
    struct opened_code_file source = {.samples = samples, .file = file};
    uint64_t period_ns;

    if (sampled && !traced && is_of_other_run(sampled, trace))
        return 0;
    if (!period || sampled->truncated) {
        tare_log("%s: the file is truncated, so samples are missing", file->path);
        samples->facts.truncated++;
    }
    if (!period || tare_parse_count(period, &period_ns) != 0)
        return 0;
    source.period_ns = MIN(period_ns, UINT32_MAX);
    if (traced)
        source.shift = traced->anchor_time - sampled->anchor_time -
                       (int64_t)(traced->header.first.ns - sampled->header.first.ns);
    note_file(&samples->facts, file, traced);
    struct tare_map threads = threads_by_id(trace, traced);
    int error = read_threads(&source, file, &threads);
    tare_map_free(&threads);
    free(source.places.items);
    return error;
}

static int read_file(struct code_samples *samples, const struct trace *trace,
                     const struct code_file *found)
{
    struct trace *file;
    int error = logged(trace_open_files(&found->path, 1, &file));

    if (!error)
        error = read_opened(samples, trace, found->process, file);
    trace_close(file);
    return error;
}

static int merge_facts(struct code_facts *facts, int error)
{
    struct progress_of_partitions progress = {.error = error};
    struct code_facts part;

    SEND_TO(EVERY_PARTITION, *facts);
    *facts = (struct code_facts){0};
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &part);) {
        facts->files += part.files;
        facts->samples += part.samples;
        facts->lost += part.lost;
        facts->without_kernel += part.without_kernel;
        facts->truncated += part.truncated;
        facts->sampled_ranks += part.sampled_ranks;
        facts->bytes += part.bytes;
        facts->by_timers += part.by_timers;
        facts->unfinished_commands += part.unfinished_commands;
        keep_longer(facts, part.command_ns, part.command);
        keep_changed(facts, part.changed_binary);
    }
    return progress.error;
}

/* A rank that has run for a second and has no sample was out of the recorder's reach. */
static void log_notices(const struct code_facts *facts, const struct trace *trace)
{
    uint64_t ranks = 0;

    EACH (process, &trace->processes)
        if (process->header.rank >= 0 && process->end - process->start > SURELY_SAMPLED_NS)
            ranks++;
    if (facts->lost)
        tare_log("at least %" PRIu64 " samples of hot code were dropped while recording",
                 facts->lost);
    if (facts->unfinished_commands && !trace->processes.count)
        tare_log("the command or its recorder was killed, or is still running");
    if (facts->changed_binary[0])
        tare_log("%s has changed or gone since it ran, so its samples are shown as addresses",
                 facts->changed_binary);
    if (facts->files && ranks > facts->sampled_ranks)
        tare_log("only %" PRIu64 " ranks have samples of hot code; `tare record` samples other "
                 "nodes only if it stands after the launcher",
                 facts->sampled_ranks);
}

int code_samples_read_quietly(struct code_samples *samples, const struct trace *trace)
{
    code_files files = code_files_find(trace);
    int error = 0;

    *samples = (struct code_samples){0};
    if (files.count) {
        samples->store = store_open(sizeof(struct code_sample), STORE_SMALL_PAGES, NULL);
        samples->counts = NEW(uint64_t, trace->threads.count);
    }
    EACH (file, &files)
        if (!error)
            error = read_file(samples, trace, file);
    if (!error && samples->store)
        error = store_error(samples->store);
    code_files_free(&files);
    return merge_facts(&samples->facts, error);
}

int code_samples_read(struct code_samples *samples, const struct trace *trace)
{
    int error = code_samples_read_quietly(samples, trace);

    if (!error && is_root())
        log_notices(&samples->facts, trace);
    return error;
}

void code_samples_free(struct code_samples *samples)
{
    tare_names_free(&samples->places);
    store_close(samples->store);
    free(samples->counts);
    free(samples->loose.items);
}
