/* Seeded random events go through the writer, and must come back from the reader. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "format/reader.h"
#include "format/writer.h"
#include "support/test.h"

enum {
    THREADS = 3,
    EVENTS = 20000, /* of each thread */
    NAMES = 5000,   /* more than a one-word begin can hold */
    OPAQUE = 39,    /* a type that the reader hands over as it is */
    PAYLOAD_WORDS = 3000,
};

/* The same seed gives the writer and the checker the same events. */
struct script {
    uint64_t seed, time;
    uint32_t depth;
    unsigned type, flags;
    uint32_t payload[PAYLOAD_WORDS];
    size_t words;
};

/* Most are small, and the others lie at the limits of the encodings. */
static uint64_t random_delta(uint64_t *seed)
{
    static const int limits[] = {BEGIN_DELTA_BITS, END_DELTA_BITS, 32, 36};
    uint64_t choice = test_random(seed, 40);

    if (choice >= COUNT_OF(limits))
        return test_random(seed, 100);
    return (UINT64_C(1) << limits[choice]) + test_random(seed, 3) - 1;
}

static void next_step(struct script *script)
{
    uint64_t *seed = &script->seed, choice = test_random(seed, 10);

    script->time += random_delta(seed);
    script->flags = 0;
    script->words = 0;
    if (choice < 4) {
        script->type = TRACE_BEGIN;
        script->payload[0] = 1 + test_random(seed, NAMES);
        script->depth++;
    } else if (choice < 9 && script->depth) {
        script->type = TRACE_END;
        script->flags = test_random(seed, 20) ? 0 : END_FORCED;
        script->depth--;
    } else if (test_random(seed, 2)) {
        script->type = OPAQUE; /* a repeat, with a step near its limits */
        script->words = 1 + test_random(seed, 2);
        script->payload[0] = test_random(seed, 40) - 5;
        script->payload[1] = test_random(seed, 3);
    } else {
        script->type = OPAQUE;
        script->flags = test_random(seed, 256);
        script->words = test_random(seed, test_random(seed, 100) ? 8 : PAYLOAD_WORDS);
        for (size_t i = 0; i < script->words; i++)
            script->payload[i] = test_random(seed, 2) * test_random(seed, UINT32_MAX);
    }
}

static void write_step(struct tare_stream *stream, const struct script *script)
{
    if (script->type == TRACE_BEGIN)
        tare_stream_begin(stream, script->time, script->payload[0]);
    else if (script->type == TRACE_END)
        tare_stream_end(stream, script->time, script->flags);
    else
        tare_stream_put(stream, script->time, OPAQUE, script->flags, script->payload,
                        4 * script->words);
}

static int write_trace(const char *folder, uint64_t seed, uint32_t flags, uint64_t max_size)
{
    struct script scripts[THREADS];
    struct tare_stream streams[THREADS];
    struct tare_file file;
    char name[16];

    mkdir(folder, 0755);
    ck_assert_int_eq(
        tare_file_create(&file, folder, &(struct trace_header){.flags = flags}, max_size), 0);
    for (uint32_t id = 1; id <= NAMES; id++) {
        snprintf(name, sizeof name, "%u", id);
        tare_file_define(&file, (struct trace_definition){.name = id}, name, NULL);
    }
    for (int i = 0; i < THREADS; i++) {
        scripts[i] = (struct script){.seed = seed * THREADS + i};
        tare_stream_open(&streams[i], &file, i, 0);
    }
    for (int i = 0; i < THREADS * EVENTS; i++) {
        next_step(&scripts[i % THREADS]);
        write_step(&streams[i % THREADS], &scripts[i % THREADS]);
    }
    for (int i = 0; i < THREADS; i++)
        tare_stream_close(&streams[i]);
    file.header->end_ticks = 1;
    return tare_file_close(&file);
}

static bool agree(const struct trace *trace, const struct trace_event *event,
                  const struct script *script)
{
    if (event->type != script->type || event->flags != script->flags ||
        event->time != (int64_t)script->time)
        return false;
    if (event->type == TRACE_BEGIN)
        return strtoul(trace->names.items[event->name].text, NULL, 10) == script->payload[0];
    return event->type == TRACE_END ||
           (event->payload_size == 4 * script->words &&
            memcmp(event->payload, script->payload, event->payload_size) == 0);
}

/* Each thread must give the start of its script, and count the rest. Returns the dropped events. */
static uint64_t check_trace(const char *folder, uint64_t seed, uint64_t max_size)
{
    struct trace *trace;
    struct trace_event event;
    uint64_t written = 0;

    ck_assert_int_eq(trace_open(folder, &trace), 0);
    uint64_t dropped = trace->processes.items[0].header.dropped;
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_thread *thread = &trace->threads.items[i];
        struct script script = {.seed = seed * THREADS + thread->tid};
        struct trace_cursor *cursor = trace_read_thread(trace, i, ALL_TYPES);
        for (uint64_t n = 0; n < EVENTS - thread->dropped; n++, written++) {
            next_step(&script);
            if (trace_next(cursor, &event) != 1 || !agree(trace, &event, &script))
                ck_abort_msg("seed %lu, thread %u: event %lu differs", seed, i, n);
        }
        for (; script.depth; script.depth--)
            ck_assert(trace_next(cursor, &event) == 1 && event.flags == END_UNFINISHED);
        if (thread->dropped)
            ck_assert(trace_next(cursor, &event) == 1 && event.type == TRACE_GAP);
        ck_assert_int_eq(trace_next(cursor, &event), 0);
        dropped += thread->dropped;
        trace_cursor_close(cursor);
    }
    ck_assert_uint_eq(written + dropped, (uint64_t)THREADS * EVENTS);
    ck_assert(!max_size || trace->bytes <= max_size);
    trace_close(trace);
    return dropped;
}

TEST(events_come_back_with_and_without_mappings)
{
    for (char folder[] = "a"; *folder < 'i'; ++*folder) {
        ck_assert_int_eq(write_trace(folder, *folder, *folder % 2 ? FILE_MAPPED : 0, 0), 0);
        ck_assert_uint_eq(check_trace(folder, *folder, 0), 0);
    }
}

TEST(under_any_cap_written_plus_dropped_is_emitted)
{
    uint64_t seed = 1;

    for (char folder[] = "a"; *folder < 'q'; ++*folder) {
        uint64_t cap = (64 << 10) + test_random(&seed, 500 << 10);
        ck_assert_int_eq(write_trace(folder, *folder, *folder % 2 ? FILE_MAPPED : 0, cap), -EFBIG);
        ck_assert_uint_gt(check_trace(folder, *folder, cap), 0);
    }
}
