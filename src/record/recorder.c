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

/* A summary must stay small however many threads come and go. So once this many have ended, a new
 * thread takes over the recording of an ended one. */
enum {
    SEPARATE_THREADS = 32
};

struct kept_recording {
    struct recording recording;
    struct kept_recording *next;
};

static struct kept_recording *kept_recordings; /* that ended threads have left for later ones */
static struct kept_recording *unused_nodes;    /* for reuse, since an arena frees nothing singly */
static struct arena node_memory;
static uint64_t ended_threads;

static uint32_t private_control; /* the control word while there is no file */
uint32_t *recorder_control = &private_control;

static struct tare_file file;
static bool has_tried_to_start;
static uint64_t began_ns;
static _Atomic uint32_t defined_names;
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
    const unsigned first_wide_family = 26;
    unsigned signature, unused;

    __builtin_cpu_init(); /* a constructor may start the recorder */
    if (__builtin_cpu_is("intel"))
        return FILE_INTEL;
    __cpuid(1, signature, unused, unused, unused);
    unsigned base_family = signature >> 8 & 0xf, extended_family = signature >> 20 & 0xff;
    if (__builtin_cpu_is("amd") && base_family + extended_family >= first_wide_family)
        return FILE_WIDE_AMD;
#endif
    return 0;
}

static uint32_t file_flags(void)
{
    uint32_t flags = FILE_NO_SPANS | processor_flags();

    if (!settings.unmapped)
        flags |= FILE_MAPPED;
    if (thinning_is_on())
        flags |= FILE_THINNED;
    if (settings.summary)
        flags |= FILE_SUMMARY;
    if (settings.budget > 0)
        flags |= FILE_BUDGETED;
    return flags;
}

struct tare_file *recorder_start(void)
{
    if (has_tried_to_start || !settings.folder[0])
        return recorder_file();
    has_tried_to_start = true;
    int error = tare_create_process_file(&file, settings.folder, file_flags(), settings.max_size);
    if (error) {
        tare_log("cannot write a trace in %s: %s; the program runs without one", settings.folder,
                 tare_error_text(error));
        return NULL;
    }
    put_time_before();
    file.header->control = control_apply_stored(settings.folder, private_control);
    recorder_control = &file.header->control;
    recorder_anchor();
    return &file;
}

uint32_t recorder_name_count(void)
{
    return defined_names;
}

int recorder_define_next(const char *name, enum trace_kind kind, const char *code)
{
    struct trace_definition definition = {defined_names + 1, kind, code ? NAME_CODE : 0};
    int error = tare_file_define(&file, definition, name, code);

    if (!error)
        defined_names++;
    return error;
}

void recorder_note_switched_off(uint32_t id, const char *name, enum trace_kind kind,
                                const char *code)
{
    uint32_t flags = NAME_SWITCHED_OFF | (code ? NAME_CODE : 0);

    if (id <= defined_names)
        tare_file_define(&file, (struct trace_definition){id, kind, flags}, name, code);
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
    for (const struct kept_recording *kept = kept_recordings; kept; kept = kept->next)
        placement_store(&kept->recording.placement, &kept->recording.stream, false);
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
    has_tried_to_start = false;
    recorder_note_begin();
    defined_names = 0;
    kept_recordings = NULL;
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

    if (recording->is_shared || prctl(PR_GET_NAME, name) != 0)
        return;
    if (strcmp(name, recording->name) != 0)
        put_thread_name(recording, 0);
}

void recording_open(struct recording *recording, uint64_t ticks)
{
    struct kept_recording *kept = kept_recordings;

    if (kept) {
        *recording = kept->recording;
        kept_recordings = kept->next;
        kept->next = unused_nodes;
        unused_nodes = kept;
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

static struct kept_recording *take_node(void)
{
    struct kept_recording *node = unused_nodes;

    if (!node)
        return arena_take(&node_memory, sizeof *node);
    unused_nodes = node->next;
    return node;
}

static bool keep_for_later_thread(struct recording *recording, uint64_t ticks)
{
    static const char name[] = "several threads";
    struct kept_recording *kept = take_node();

    if (!kept)
        return false;
    if (!recording->is_shared)
        tare_stream_put(&recording->stream, ticks, TRACE_THREAD, 0, name, sizeof name);
    recording->is_shared = true;
    recording_flush(recording);
    *kept = (struct kept_recording){.recording = *recording, .next = kept_recordings};
    kept_recordings = kept;
    return true;
}

void recording_close(struct recording *recording, uint64_t ticks)
{
    placement_stop(&recording->placement);
    ended_threads++;
    if (settings.summary && ended_threads > SEPARATE_THREADS) {
        if (keep_for_later_thread(recording, ticks))
            return;
    }
    placement_store(&recording->placement, &recording->stream, !recording->is_shared);
    /* Many threads are named only after their first event. */
    put_thread_name(recording, ticks);
    tare_stream_put(&recording->stream, ticks, TRACE_THREAD_END, 0, NULL, 0);
    tare_tallies_close(&recording->tallies, &file);
    tare_stream_close(&recording->teams);
    tare_stream_close(&recording->stream);
}
