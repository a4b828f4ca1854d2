/* Turns one thread's records into events. */
#include <assert.h>
#include <stdlib.h>

#include "format/reader/inline.h"

#define WHOLE_TYPES                                                                                \
    (TRACE_TYPE(TRACE_MPI_SEND) | TRACE_TYPE(TRACE_MPI_RECEIVE) | TRACE_TYPE(TRACE_MPI_COLLECTIVE))

void thread_cursor_open(struct thread_cursor *cursor, struct trace *trace, uint32_t thread,
                        uint64_t types, size_t read_size)
{
    assert(thread < trace->threads.count);
    const struct trace_thread *known = &trace->threads.items[thread];

    *cursor = (struct thread_cursor){.scanner = {.file = known->stream->file,
                                                 .stream = known->stream,
                                                 .limited = true,
                                                 .read_size = read_size},
                                     .time = known->start,
                                     .end = reader_of(trace)->following ? INT64_MAX : known->end,
                                     .types = types,
                                     .thread = thread};
}

void thread_cursor_close(struct thread_cursor *cursor)
{
    scanner_free(&cursor->scanner);
    scanner_free(&cursor->log.scanner);
    free(cursor->stack.items);
    free(cursor->repeats);
}

static inline int find_name(struct thread_cursor *cursor, uint32_t id, struct trace_event *event)
{
    event->name = file_name(cursor->scanner.file, id);
    if (event->name == TRACE_NO_NAME)
        return scanner_corrupt(&cursor->scanner, "an event has a name that was never defined");
    return 1;
}

static inline int begin_region(struct thread_cursor *cursor, uint32_t id, struct trace_event *event)
{
    if (cursor->depth == cursor->stack.count) {
        if (cursor->depth == TRACE_DEPTH_MAX)
            return scanner_corrupt(&cursor->scanner, "regions nest deeper than the format allows");
        if (ARRAY_EXTEND(&cursor->stack, cursor->stack.count + 1))
            return reader_out_of_memory(cursor->scanner.file->reader);
    }
    int result = find_name(cursor, id, event);
    if (result > 0 && cursor->scanner.file->has_callers)
        find_callee(cursor, id, event);
    cursor->stack.items[cursor->depth++] = (struct open_region){event->time, event->name};
    return result;
}

static inline int end_region(struct thread_cursor *cursor, struct trace_event *event)
{
    if (!cursor->depth)
        return scanner_corrupt(&cursor->scanner, "a region ends that never began");
    const struct open_region *region = &cursor->stack.items[--cursor->depth];
    event->name = region->name;
    event->begin = region->begin;
    event->depth = cursor->depth;
    return 1;
}

HOT void start_event(struct thread_cursor *cursor, int64_t time, unsigned type,
                     struct trace_event *event)
{
    time = corrected_time(cursor, time);
    *event = (struct trace_event){
        .time = time, .type = type, .thread = cursor->thread, .depth = cursor->depth};
}

static bool stops_at_window(const struct thread_cursor *cursor)
{
    return cursor->scanner.chunks < cursor->scanner.stream->chunks.count;
}

/* Gives the end of the innermost open region, or once there is none, the `closing` event. */
static int close_regions(struct thread_cursor *cursor, struct trace_event *event)
{
    if (cursor->depth) {
        start_event(cursor, cursor->time, TRACE_END, event);
        event->flags = cursor->done && stops_at_window(cursor) ? 0 : END_UNFINISHED;
        return end_region(cursor, event);
    }
    start_event(cursor, cursor->time, cursor->closing, event);
    cursor->closing = 0;
    if (event->type == TRACE_GAP)
        event->duration = cursor->end - cursor->time;
    return event->type != 0;
}

static int give_queued(struct thread_cursor *cursor, struct trace_event *event)
{
    const struct queued_event *queued = &cursor->queue[cursor->given++];

    start_event(cursor, queued->time, queued->type, event);
    event->flags = queued->flags;
    event->implied = queued->implied;
    event->payload = queued->payload;
    event->payload_size = queued->payload_size;
    if (cursor->given == cursor->queued) {
        cursor->given = cursor->queued = 0;
        cursor->is_busy = false;
    }
    if (queued->type == TRACE_BEGIN)
        return begin_region(cursor, queued->id, event);
    return queued->type == TRACE_END ? end_region(cursor, event) : 1;
}

/* Takes the result of a function that queues, and gives the first event. 0 if none was queued. */
static int give_first(struct thread_cursor *cursor, int error, struct trace_event *event)
{
    if (error || !cursor->queued)
        return error;
    return give_queued(cursor, event);
}

/* After the last record. If events were dropped, regions end with the last that was not: when they
 * really ended is not known. */
static int run_out(struct thread_cursor *cursor, struct trace_event *event)
{
    const struct reader *reader = cursor->scanner.file->reader;

    if (reader->following)
        return 0;
    bool has_gap = reader->trace.threads.items[cursor->thread].dropped && !stops_at_window(cursor);
    int result = has_gap ? 0 : give_first(cursor, queue_last_join(cursor), event);
    if (result)
        return result;
    if (!cursor->done && has_gap)
        cursor->closing = TRACE_GAP;
    else
        cursor->time = cursor->end;
    cursor->is_busy = cursor->done = true;
    return close_regions(cursor, event);
}

static int follow_repeats(struct thread_cursor *cursor, const struct scanned_record *record,
                          struct trace_event *event)
{
    if (!cursor->repeats)
        cursor->repeats = calloc(REPEAT_SLOTS, sizeof *cursor->repeats);
    if (!cursor->repeats)
        return reader_out_of_memory(cursor->scanner.file->reader);
    if (record->type != TRACE_REPEAT) {
        uint32_t head = ((const uint32_t *)record->payload)[-RECORD_HEAD_WORDS];
        size_t words = record->size / 4;
        unsigned slot = repeat_slot(head, record->payload, words);
        if (cursor->scanner.file->has_ops)
            repeat_move_to_neighbour(cursor->repeats, slot);
        repeat_keep(&cursor->repeats[slot], head, record->payload, words);
        return 1;
    }
    const struct repeat *repeat = repeat_decode(cursor->repeats, record->id);
    event->type = repeat->head >> RECORD_TYPE_SHIFT;
    event->flags = repeat->head >> RECORD_FLAGS_SHIFT;
    event->payload = repeat->payload;
    event->payload_size = 4 * (repeat->head & RECORD_WORDS_MAX);
    if (!repeat->head)
        return scanner_corrupt(&cursor->scanner, "a record repeats one that never was");
    return 1;
}

static int decode_for_adapter(struct thread_cursor *cursor, const struct scanned_record *record,
                              struct trace_event *event)
{
    if (record->type == TRACE_REPEAT || may_repeat(record->type, record->size / 4)) {
        int result = follow_repeats(cursor, record, event);
        if (result < 0)
            return result;
    }
    if (event->type == OPENMP_MEMBER && event->payload_size >= sizeof cursor->member) {
        memcpy(&cursor->member, event->payload, sizeof cursor->member);
        cursor->arrival.member = cursor->member;
    }
    if (event->flags & REQUEST_WHOLE && is_type(event->type, WHOLE_TYPES))
        return give_first(cursor, queue_request(cursor, event), event);
    if (event->type == TRACE_CALLER)
        return find_name(cursor, payload_word(event->payload, 0), event);
    return 1;
}

/* 0 for a record that is no event. */
static int decode(struct thread_cursor *cursor, const struct scanned_record *record,
                  struct trace_event *event)
{
    uint64_t ticks;

    switch (record->type) {
    case TRACE_SPAN_BEGIN:
    case TRACE_SPAN_END:
    case TRACE_VALUE:
    case TRACE_SAMPLE: /* each has 8 bytes after the name, and the event holds them in a union */
        memcpy(&event->id, (const char *)record->payload + sizeof record->id, sizeof event->id);
        return find_name(cursor, record->id, event);
    case TRACE_MARK:
        return find_name(cursor, record->id, event);
    case TRACE_STALL:
        memcpy(&ticks, record->payload, sizeof ticks);
        event->duration = MIN((double)ticks * cursor->scanner.file->ns_per_tick, READER_TIME_MAX);
        return 1;
    case TRACE_THREAD:
        if (!memchr(record->payload, '\0', record->size))
            return scanner_corrupt(&cursor->scanner, "a thread's name is damaged");
        return 1;
    case TRACE_THREAD_END:
        cursor->closing = TRACE_THREAD_END;
        cursor->is_busy = true;
        return close_regions(cursor, event);
    case TRACE_STEP:
        return give_first(cursor, queue_step(cursor, record->id), event);
    case TRACE_OP:
        return give_first(cursor, queue_op(cursor, record->id), event);
    case TRACE_RUN:
        return give_first(cursor, queue_run(cursor, record), event);
    case 0:
    case TRACE_OPEN:
    case TRACE_NAME:
    case TRACE_PROPERTY:
        return 0;
    default:
        return decode_for_adapter(cursor, record, event);
    }
}

static int give_caller(struct thread_cursor *cursor, struct trace_event *event)
{
    *event = (struct trace_event){.time = cursor->stack.items[cursor->depth - 1].begin,
                                  .type = TRACE_CALLER,
                                  .thread = cursor->thread,
                                  .depth = cursor->depth};
    cursor->given_caller = cursor->caller;
    cursor->caller = 0;
    event->implied = true;
    event->payload = &cursor->given_caller;
    event->payload_size = sizeof cursor->given_caller;
    return find_name(cursor, cursor->given_caller, event);
}

/* Gives what comes before the next record, or returns 0. */
static int give_pending(struct thread_cursor *cursor, struct trace_event *event)
{
    int error = cursor->must_seek ? seek_window(cursor) : 0;

    cursor->must_seek = false;
    if (error)
        return error;
    if (cursor->depth < cursor->restated) {
        start_event(cursor, cursor->time, TRACE_BEGIN, event);
        event->name = cursor->stack.items[cursor->depth++].name;
        return 1;
    }
    cursor->restated = 0;
    if (cursor->caller)
        return give_caller(cursor, event);
    if (cursor->queued)
        return give_queued(cursor, event);
    if (cursor->closing)
        return close_regions(cursor, event);
    cursor->is_busy = false;
    return 0;
}

static int next_of_any_type(struct thread_cursor *cursor, struct trace_event *event)
{
    struct scanned_record record;
    int result;

    if (cursor->is_busy) {
        result = give_pending(cursor, event);
        if (result)
            return result;
    }
    do {
        result = scanner_next(&cursor->scanner, &record);
        if (result <= 0)
            return result ? result : run_out(cursor, event);
        int64_t time = file_time(cursor->scanner.file, cursor->scanner.ticks);
        cursor->time = MIN(MAX(time, cursor->time), cursor->end);
        start_event(cursor, cursor->time, record.type, event);
        event->flags = record.flags;
        event->payload = record.payload;
        event->payload_size = record.size;
        if (record.type == TRACE_BEGIN)
            return begin_region(cursor, record.id ? record.id : followed_id(cursor, false), event);
        if (record.type == TRACE_END && cursor->request_count &&
            cursor->request_depth == cursor->depth)
            return give_first(cursor, queue_end_of_call(cursor, record.flags), event);
        if (record.type == TRACE_END)
            return end_region(cursor, event);
        result = decode(cursor, &record, event);
    } while (!result);
    return result;
}

int thread_cursor_next_slowly(struct thread_cursor *cursor, struct trace_event *event)
{
    for (;;) {
        int result = next_of_any_type(cursor, event);
        if (result <= 0)
            return result;
        if (is_type(event->type, cursor->types))
            return result;
    }
}

int thread_cursor_next(struct thread_cursor *cursor, struct trace_event *event)
{
    for (;;) {
        uint32_t word = next_word(cursor);
        if (!take_begin(cursor, word, event) && !take_end(cursor, word, event) &&
            !take_repeat(cursor, word, event))
            return thread_cursor_next_slowly(cursor, event);
        if (is_type(event->type, cursor->types))
            return 1;
    }
}
