#include "timing/tracing.h"

#include <sys/param.h>

#include "base/clock.h"
#include "format/stream.h"
#include "record/control.h"
#include "timing/cost.h"
#include "timing/teams.h"

enum {
    RESTATED_MAX = 256 /* under a deeper stack, a reader starts at an earlier chunk */
};

void tracing_stalled(struct thread *thread, uint64_t since)
{
    uint64_t now = tare_clock_ticks();

    since = MAX(since, thread->stall_end);
    if (now > since && thread->writes_events) {
        thread->stall += now - since;
        thread->stall_end = now;
    }
}

/* An event may have taken its time before the latest stall. It keeps that time, and the part of the
 * stall that may lie after it waits for the next event. */
static void put_stall_before(struct thread *thread, uint64_t now)
{
    struct tare_stream *stream = &thread->recording.stream;
    uint64_t end = MIN(thread->stall_end, now);
    uint64_t later = MIN(thread->stall_end - end, thread->stall);

    if (thread->stall == later)
        return;
    uint64_t since_record = end > stream->last ? end - stream->last : 0;
    uint64_t stall = MIN(thread->stall - later, since_record);
    tare_stream_put(stream, end, TRACE_STALL, 0, &stall, sizeof stall);
    thread->stall = later;
}

static void put_cost(struct thread *thread)
{
    const struct overlap *overlap = &thread->overlap;
    struct trace_whole_cost cost = {.alone = overlap->cost,
                                    .least_milliticks = overlap_least(overlap),
                                    .addition_milliticks = overlap->addition_milliticks,
                                    .cycle_milliticks = overlap->cycle_milliticks};

    if (overlap->fenced)
        cost.alone.region_milliticks = cost.least_milliticks = overlap->fenced_milliticks;
    /* The adapters' costs go with an ordinary probe's least cost, which a burst's record lacks. */
    for (int adapter = 0; !overlap->fenced && adapter < TRACE_ADAPTERS; adapter++)
        cost.adapters[adapter] = timed_calls_report(&thread->timed[adapter]);
    if (thread->writes_events)
        tare_stream_put(&thread->recording.stream, 0, TRACE_COST, 0, &cost, sizeof cost);
}

static void measure_cost(struct thread *thread, bool with_burst)
{
    thread->overlap.cost = cost_measure(thread, false);
    thread->overlap.addition_milliticks = cost_of_addition();
    thread->overlap.cycle_milliticks = cost_of_cycle();
    if (with_burst && thread->usual_mode != PROBE_GENERAL && !thread->recording.stream.full) {
        thread->overlap.fenced_milliticks = cost_measure(thread, true).region_milliticks;
        thread->overlap.fenced = OVERLAP_BURST;
    }
    put_cost(thread);
}

/* After a pause, the words before the cursor are not all the burst's. */
void tracing_end_burst(struct thread *thread)
{
    const struct tare_stream *stream = &thread->recording.stream;

    if (!stream_has_room(stream))
        return;
    if (stream->cursor - stream_first_word(stream) > OVERLAP_BURST)
        thread->overlap.burst_end = stream->cursor;
    put_cost(thread);
}

void tracing_start(struct thread *thread, uint64_t since)
{
    recording_open(&thread->recording, since);
    if (registry_count())
        tracing_define(thread, 1); /* the name that the measurement uses */
    thread->overlap = (struct overlap){0};
    thread->flush_due = recorder_is_mapped() ? UINT64_MAX : 0;
    measure_cost(thread, false);
    tracing_stalled(thread, since);
}

static void define_up_to(void *argument)
{
    const tare_region_t *last = argument;

    while (recorder_name_count() < *last) {
        const struct region *region = registry_get(recorder_name_count() + 1);
        if (recorder_define_next(region->name, region->kind, region->code) != 0)
            return;
    }
}

void tracing_define(struct thread *thread, tare_region_t handle)
{
    if (handle > recorder_name_count() && !thread->recording.stream.full) {
        process_run_locked(define_up_to, &handle);
        if (recorder_name_count() < handle)
            tare_stream_stop(&thread->recording.stream);
    }
    thread->defined_names = recorder_name_count();
    thread->inline_names = MIN(thread->defined_names, STREAM_WORD_NAMES);
}

void tracing_prepare(struct thread *thread, struct usage *usage)
{
    /* A thread is traced from before it can name itself, and may never end. */
    if (!thread->first_usage && stream_has_room(&thread->recording.stream))
        recording_update_name(&thread->recording);
    tracing_define(thread, usage->region);
    usage->thinned = thinning_covers(registry_get(usage->region)->name);
}

/* Lists the open regions at the start of a new chunk, so that a reader can start there. */
static void restate(struct thread *thread)
{
    uint32_t names[RESTATED_MAX];
    size_t count = 0;

    if (thread->top - thread->bottom > RESTATED_MAX)
        return;
    for (const struct frame *frame = thread->bottom + 1; frame <= thread->top; frame++) {
        tare_region_t region = (tare_region_t)frame->key;
        if (!(frame->key & (FRAME_SILENT | FRAME_UNTRACED | FRAME_SENTINEL)))
            names[count++] = region >= FOLLOWED_TASK ? NAME_FOLLOWED : region;
    }
    tare_stream_restate(&thread->recording.stream, names, count);
}

struct chunk_request {
    struct thread *thread;
    size_t payload_size; /* of the next record */
};

static void renew(void *argument)
{
    const struct chunk_request *request = argument;
    struct tare_stream *stream = &request->thread->recording.stream;
    /* Without a mapping, another thread may store this one's chunk at exit, so it needs the lock.
     */
    bool unmapped = !recorder_is_mapped();
    bool dense = overlap_observe(&request->thread->overlap, stream);

    if (unmapped)
        process_lock();
    tare_stream_renew(stream, request->payload_size + sizeof(uint32_t) * RESTATED_MAX);
    restate(request->thread);
    if (unmapped) {
        tare_file_flush(stream->file);
        process_unlock();
    }
    measure_cost(request->thread, dense);
}

/* The words after `low` are enough for a stall and one small event. */
void tracing_make_room(struct thread *thread, size_t payload_size)
{
    struct tare_stream *stream = &thread->recording.stream;

    if (stream->full || stream->low - stream->cursor > (ptrdiff_t)payload_size / 4)
        return;
    uint64_t since = tare_clock_ticks();
    if (!tare_on_spare_stack(renew, &(struct chunk_request){thread, payload_size}))
        tare_stream_stop(stream);
    tracing_stalled(thread, since);
}

static void anchor(void *unused)
{
    (void)unused;
    recorder_anchor();
}

/* For a file that is not mapped. Tallies and runs grow in place and fill no chunk, so they are
 * stored by the clock: often at first, and later once a second. */
static void flush(void *argument)
{
    struct thread *thread = argument;
    uint64_t now = tare_clock_ticks(), second = (uint64_t)(1e9 / tare_clock_ns_per_tick());

    recording_flush(&thread->recording);
    recorder_anchor();
    thread->flush_due = now + MIN(now - tare_clock_first().ticks, second);
}

void tracing_upkeep(struct thread *thread, uint64_t now)
{
    if (RARELY(now >= MIN(recorder_anchor_due(), thread->flush_due))) {
        uint64_t since = tare_clock_ticks();
        process_run_locked(now >= thread->flush_due ? flush : anchor, thread);
        tracing_stalled(thread, since);
    }
    thread->upkeep_due = MIN(recorder_anchor_due(), thread->flush_due);
}

static uint64_t after_event(struct thread *thread)
{
    uint64_t now = thread->recording.stream.last;

    tracing_upkeep(thread, now);
    return now;
}

uint64_t tracing_begin(struct thread *thread, tare_region_t region, uint64_t now)
{
    put_stall_before(thread, now);
    tare_stream_begin(&thread->recording.stream, now, region);
    return after_event(thread);
}

void tracing_before_event(struct thread *thread, uint64_t now, size_t payload_size)
{
    tracing_make_room(thread, payload_size);
    put_stall_before(thread, now);
}

uint64_t tracing_end(struct thread *thread, uint64_t now, unsigned flags)
{
    tracing_before_event(thread, now, 0);
    tare_stream_end(&thread->recording.stream, now, flags);
    return after_event(thread);
}

void tracing_put(struct thread *thread, uint64_t now, unsigned type, unsigned flags,
                 const void *payload, size_t size)
{
    tracing_before_event(thread, now, size);
    tare_stream_put(&thread->recording.stream, now, type, flags, payload, size);
    after_event(thread);
}

void tracing_put_op(struct thread *thread, enum trace_op op, uint32_t value)
{
    struct tare_stream *stream = &thread->recording.stream;

    tracing_make_room(thread, 0);
    if (!stream->full)
        stream_put_op(stream, op, value);
}

struct trace_run *tracing_start_run(struct thread *thread, uint64_t now, tare_region_t name)
{
    tracing_define(thread, name);
    tracing_before_event(thread, now, 0);
    struct trace_run *run = tare_stream_start_run(&thread->recording.stream, now, name);
    after_event(thread);
    return run;
}

static void restart(void *argument)
{
    struct thread *thread = argument;

    tare_stream_close(&thread->recording.teams);
    tare_stream_close(&thread->recording.stream);
    tracing_start(thread, tare_clock_ticks());
    tracing_define(thread, registry_count());
}

void tracing_abandon(struct thread *thread)
{
    if (!thread->writes_events)
        return;
    if (thread->keeps_tallies || thread->budget.is_on) {
        tare_stream_stop(&thread->recording.stream); /* its tallies belong to this stream */
        return;
    }
    for (struct frame *frame = thread->top; frame > thread->bottom; frame--)
        frame->key |= FRAME_UNTRACED;
    if (!process_run_locked(restart, thread))
        tare_stream_stop(&thread->recording.stream);
}
