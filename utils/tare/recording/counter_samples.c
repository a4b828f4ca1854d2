#include "counter_samples.h"

#include <unistd.h>

#include "../events/cpu.h"
#include "../events/totals.h"
#include "analysis/memory.h"
#include "analysis/output/destination.h"
#include "base/clock.h"
#include "base/log.h"
#include "folder.h"
#include "record/identity.h"
#include "record/settings.h"

enum {
    FLUSH_INTERVAL_NS = 1000000000
};

static void define(struct counter_samples *samples, uint32_t id,
                   const struct watched_event *reading)
{
    const struct named_event *event = reading->event;
    struct trace_definition definition = {.name = id, .kind = KIND_COUNTER};

    if (event->info.gauge)
        definition.flags |= NAME_GAUGE;
    if (!reading->in_total)
        definition.flags |= NAME_MIRROR;
    if (cpu_is_per_process(event))
        definition.flags |= NAME_PER_PROCESS;
    if (tare_file_define(&samples->file, definition, event->name, event->info.unit))
        tare_stream_stop(&samples->stream);
}

/* Without mappings, a block reaches the file only when it is full, which may take minutes. Until
 * then `tare top` would show no counters, and a kill would lose them. */
static void flush_if_due(struct counter_samples *samples)
{
    if (samples->watch.read_ns < samples->flush_due)
        return;
    tare_file_flush(&samples->file);
    tare_stream_flush(&samples->stream);
    samples->flush_due = samples->watch.read_ns + FLUSH_INTERVAL_NS;
}

static void store_sample(struct counter_samples *samples)
{
    uint64_t before = tare_clock_ticks();
    uint32_t id = 0;

    watch_read(&samples->watch, true);
    uint64_t middle = before + (tare_clock_ticks() - before) / 2;
    EACH (reading, &samples->watch.readings) {
        id++;
        struct trace_sample sample = {id, reading->value};
        tare_stream_put(&samples->stream, middle, TRACE_SAMPLE, reading->status, &sample,
                        sizeof sample);
    }
    tare_anchor_now(&samples->file);
    flush_if_due(samples);
}

int counter_samples_open(struct counter_samples *samples, const char *folder,
                         const event_list *events, pid_t command)
{
    *samples = (struct counter_samples){0};
    int error = watch_start(&samples->watch, events, command);
    if (error)
        return error;
    tare_clock_start();
    error = tare_create_process_file(&samples->file, folder, FILE_SAMPLER | folder_file_flags(),
                                     folder_file_cap());
    if (error)
        return cannot_write(folder, error);
    tare_stream_open(&samples->stream, &samples->file, getpid(), tare_clock_ticks());
    totals_choose(&samples->watch);
    for (size_t i = 0; i < samples->watch.readings.count; i++)
        define(samples, i + 1, &samples->watch.readings.items[i]);
    store_sample(samples);
    return 0;
}

/* A summary stores only the first and the last sample. The reads between them keep counters from
 * wrapping unseen. */
void counter_samples_take(struct counter_samples *samples)
{
    if (tare_is_switched_on("TARE_SUMMARY"))
        watch_read(&samples->watch, true);
    else
        store_sample(samples);
}

void counter_samples_close(struct counter_samples *samples)
{
    store_sample(samples);
    tare_stream_close(&samples->stream);
    if (!samples->is_killed)
        tare_mark_ended(&samples->file);
    int error = tare_file_close(&samples->file);
    if (error)
        tare_log("%s is incomplete: %s", samples->file.path, tare_error_text(error));
    watch_end(&samples->watch);
}
