#include "samples.h"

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

static void define(struct samples *samples, uint32_t id, const struct reading *reading)
{
    const struct named_event *event = reading->event;
    unsigned flags = event->info.gauge * NAME_GAUGE | !reading->in_total * NAME_MIRROR |
                     cpu_is_per_process(event) * NAME_PER_PROCESS;

    if (tare_file_define(&samples->file, (struct trace_definition){id, KIND_COUNTER, flags},
                         event->name, event->info.unit))
        tare_stream_stop(&samples->stream);
}

/* Without mappings, a block reaches the file only when it is full, which may take minutes. Until
 * then `tare top` would show no counters, and a kill would lose them. */
static void flush_if_due(struct samples *samples)
{
    if (samples->watch.read_ns < samples->flush_due)
        return;
    tare_file_flush(&samples->file);
    tare_stream_flush(&samples->stream);
    samples->flush_due = samples->watch.read_ns + FLUSH_INTERVAL_NS;
}

static void store_sample(struct samples *samples)
{
    uint64_t before = tare_clock_ticks();
    uint32_t id = 0;

    watch_read(&samples->watch, true);
    uint64_t middle = before + (tare_clock_ticks() - before) / 2;
    EACH (reading, &samples->watch.readings) {
        struct trace_sample sample = {++id, reading->value};
        tare_stream_put(&samples->stream, middle, TRACE_SAMPLE, reading->status, &sample,
                        sizeof sample);
    }
    tare_anchor_now(&samples->file);
    flush_if_due(samples);
}

int samples_open(struct samples *samples, const char *folder, const event_list *events,
                 pid_t command)
{
    *samples = (struct samples){0};
    int error = watch_start(&samples->watch, events, command);
    if (error)
        return error;
    tare_clock_start();
    error = tare_identified_file(&samples->file, folder, FILE_SAMPLER | folder_file_flags(),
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

/* A summary has the first and the last. Those between only keep counters from wrapping unseen. */
void samples_take(struct samples *samples)
{
    if (tare_is_switched_on("TARE_SUMMARY"))
        watch_read(&samples->watch, true);
    else
        store_sample(samples);
}

void samples_close(struct samples *samples)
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
