#include "record/recorder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/arena.h"
#include "base/clock.h"
#include "base/log.h"
#include "record/control.h"
#include "record/identity.h"
#include "record/settings.h"

enum {
    SEPARATE_THREADS = 32 /* of a summary; once so many have ended, later ones share their places */
};

/* The recordings that ended threads have left for later ones, and the nodes that hold none. */
static struct spare {
    struct recording recording;
    struct spare *next;
} * spares, *unused_spares;
static struct arena spare_memory;
static uint64_t ended_threads;

static uint32_t private_control;
uint32_t *recorder_control = &private_control;

static struct tare_file file;
static bool started;
static uint64_t began_ns;
static _Atomic uint32_t names;
static _Atomic uint64_t anchor_due = UINT64_MAX;

struct tare_file *recorder_file(void)
{
    return file.header ? &file : NULL;
}

void recorder_note_begin(void)
{
    if (settings.folder[0])
        began_ns = clock_ns(CLOCK_MONOTONIC_RAW);
}

static void put_time_before(void)
{
    uint64_t first_ns = file.header->first.ns;
    char text[24];

    if (!began_ns || began_ns > first_ns)
        return;
    snprintf(text, sizeof text, "%" PRIu64, first_ns - began_ns);
    tare_file_property(&file, TRACE_BEFORE, text);
}

static uint32_t processor_flags(void)
{
#ifdef __x86_64__
    unsigned signature, unused;

    __builtin_cpu_init(); /* a constructor may start the recorder */
    if (__builtin_cpu_is("intel"))
        return FILE_INTEL;
    __cpuid(1, signature, unused, unused, unused);
    unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
    if (__builtin_cpu_is("amd") && family >= 26)
        return FILE_WIDE_AMD;
#endif
    return 0;
}

struct tare_file *recorder_start(void)
{
    if (started || !settings.folder[0])
        return recorder_file();
    started = true;
    uint32_t flags = (settings.unmapped ? 0 : FILE_MAPPED) | (thinning_is_on() ? FILE_THINNED : 0) |
                     (settings.summary ? FILE_SUMMARY : 0) |
                     (settings.budget > 0 ? FILE_BUDGETED : 0) | processor_flags() | FILE_NO_SPANS;
    int error = tare_identified_file(&file, settings.folder, flags, settings.max_size);
    if (error) {
        tare_log("cannot write a trace in %s: %s; the program runs without one", settings.folder,
                 tare_error_text(error));
        return NULL;
    }
    put_time_before();
    file.header->control = tare_control_stored(settings.folder, private_control);
    recorder_control = &file.header->control;
    recorder_anchor();
    return &file;
}

uint32_t recorder_names(void)
{
    return names;
}

int recorder_define_next(const char *name, enum trace_kind kind, const char *code)
{
    struct trace_definition definition = {names + 1, kind, code ? NAME_CODE : 0};
    int error = tare_file_define(&file, definition, name, code);

    names += !error;
    return error;
}

void recorder_note_switched_off(uint32_t id, const char *name, enum trace_kind kind,
                                const char *code)
{
    if (id <= names)
        tare_file_define(
            &file, (struct trace_definition){id, kind, NAME_SWITCHED_OFF | (code ? NAME_CODE : 0)},
            name, code);
}

bool recorder_is_mapped(void)
{
    return file.header->flags & FILE_MAPPED;
}

uint64_t recorder_anchor_due(void)
{
    return atomic_load_explicit(&anchor_due, memory_order_relaxed);
}

/* A killed process leaves no last anchor. One at each doubling of its age bounds the error. */
void recorder_anchor(void)
{
    tare_anchor_now(&file);
    anchor_due = 2 * tare_clock_ticks() - file.header->first.ticks;
    tare_file_flush(&file);
}

void recorder_finish(void)
{
    if (!file.header)
        return;
    for (const struct spare *spare = spares; spare; spare = spare->next)
        placement_store(&spare->recording.placement, &spare->recording.stream, false);
    tare_mark_ended(&file);
    tare_file_flush(&file);
    uint32_t cause = __atomic_load_n(&file.header->stop_cause, __ATOMIC_RELAXED);
    if (tare_file_is_deleted(&file))
        tare_log("the trace is lost: %s was deleted while the program ran", file.path);
    else if (cause)
        tare_log("%s is incomplete: %s", file.path,
                 cause == EFBIG ? "it reached its size limit" : tare_error_text((int)cause));
}

void recorder_forget(void)
{
    private_control = *recorder_control;
    recorder_control = &private_control;
    if (file.header)
        tare_file_abandon(&file);
    started = false;
    recorder_note_begin();
    names = 0;
    spares = NULL;
    ended_threads = 0;
    anchor_due = UINT64_MAX;
}

static void put_thread_name(struct recording *recording, uint64_t ticks)
{
    char *name = recording->name;

    prctl(PR_GET_NAME, name);
    tare_stream_put(&recording->stream, ticks, TRACE_THREAD, 0, name, strlen(name) + 1);
}

void recording_update_name(struct recording *recording)
{
    char name[sizeof recording->name] = "";

    if (!recording->is_shared && prctl(PR_GET_NAME, name) == 0 &&
        strcmp(name, recording->name) != 0)
        put_thread_name(recording, 0);
}

void recording_open(struct recording *recording, uint64_t ticks)
{
    struct spare *spare = spares;

    if (spare) {
        *recording = spare->recording;
        spares = spare->next;
        spare->next = unused_spares;
        unused_spares = spare;
    } else {
        *recording = (struct recording){0};
        tare_stream_open(&recording->stream, &file, gettid(), ticks);
        put_thread_name(recording, ticks);
    }
    placement_start(&recording->placement);
}

void recording_flush(const struct recording *recording)
{
    tare_stream_flush(&recording->stream);
    tare_tallies_flush(&recording->tallies, &file);
}

void recording_finish(const struct recording *recording)
{
    struct placement placement = recording->placement;

    placement_stop(&placement);
    placement_store(&placement, &recording->stream, !recording->is_shared);
    recording_flush(recording);
}

static bool keep_spare(struct recording *recording, uint64_t ticks)
{
    static const char name[] = "several threads";
    struct spare *spare = unused_spares ? unused_spares : arena_take(&spare_memory, sizeof *spare);

    if (!spare)
        return false;
    unused_spares = unused_spares ? spare->next : NULL;
    if (!recording->is_shared)
        tare_stream_put(&recording->stream, ticks, TRACE_THREAD, 0, name, sizeof name);
    recording->is_shared = true;
    recording_flush(recording);
    *spare = (struct spare){*recording, spares};
    spares = spare;
    return true;
}

void recording_close(struct recording *recording, uint64_t ticks)
{
    placement_stop(&recording->placement);
    if (settings.summary && ++ended_threads > SEPARATE_THREADS && keep_spare(recording, ticks))
        return;
    placement_store(&recording->placement, &recording->stream, !recording->is_shared);
    /* Many threads are named only after their first event. */
    put_thread_name(recording, ticks);
    tare_stream_put(&recording->stream, ticks, TRACE_THREAD_END, 0, NULL, 0);
    tare_tallies_close(&recording->tallies, &file);
    tare_stream_close(&recording->teams);
    tare_stream_close(&recording->stream);
}
