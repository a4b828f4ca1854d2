/* Turns one thread's records into events. */
#include "format/reader/cursor.h"

#include <stdlib.h>
#include <sys/param.h>

void thread_cursor_open(struct thread_cursor *cursor, struct trace *trace, uint32_t thread,
                        size_t read_size)
{
    const struct trace_thread *known = &trace->threads.items[thread];

    *cursor = (struct thread_cursor){.scanner = {.file = known->stream->file,
                                                 .stream = known->stream,
                                                 .limited = true,
                                                 .read_size = read_size},
                                     .time = known->start,
                                     .end = reader_of(trace)->following ? INT64_MAX : known->end,
                                     .thread = thread};
}

void thread_cursor_close(struct thread_cursor *cursor)
{
    scanner_free(&cursor->scanner);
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

static int close_regions(struct thread_cursor *cursor, struct trace_event *event)
{
    *event = (struct trace_event){.time = cursor->time, .thread = cursor->thread};
    if (cursor->depth) {
        event->type = TRACE_END;
        event->flags = END_UNFINISHED;
        return end_region(cursor, event);
    }
    event->type = cursor->closing;
    cursor->closing = 0;
    if (event->type == TRACE_GAP)
        event->duration = cursor->end - cursor->time;
    return event->type != 0;
}

/* Before a gap, regions end with the last event: when they really did was not recorded. */
static int run_out(struct thread_cursor *cursor, struct trace_event *event)
{
    const struct reader *reader = cursor->scanner.file->reader;

    if (reader->following)
        return 0;
    if (!cursor->done && reader->trace.threads.items[cursor->thread].dropped)
        cursor->closing = TRACE_GAP;
    else
        cursor->time = cursor->end;
    cursor->done = true;
    return close_regions(cursor, event);
}

static int follow_repeats(struct thread_cursor *cursor, const struct record *record,
                          struct trace_event *event)
{
    if (!cursor->repeats && !(cursor->repeats = calloc(REPEAT_SLOTS, sizeof *cursor->repeats)))
        return reader_out_of_memory(cursor->scanner.file->reader);
    if (record->type != TRACE_REPEAT) {
        uint32_t head = ((const uint32_t *)record->payload)[-2];
        size_t words = record->size / 4;
        repeat_keep(&cursor->repeats[repeat_slot(head, record->payload, words)], head,
                    record->payload, words);
        return 1;
    }
    const struct repeat *repeat = repeat_decode(cursor->repeats, record->id);
    event->type = repeat->head >> RECORD_TYPE_SHIFT;
    event->flags = repeat->head >> RECORD_FLAGS_SHIFT;
    event->payload = repeat->payload;
    event->payload_size = 4 * (repeat->head & RECORD_WORDS_MAX);
    return repeat->head ? 1
                        : scanner_corrupt(&cursor->scanner, "a record repeats one that never was");
}

static int decode_for_adapter(struct thread_cursor *cursor, const struct record *record,
                              struct trace_event *event)
{
    int result = record->type == TRACE_REPEAT || may_repeat(record->type, record->size / 4)
                     ? follow_repeats(cursor, record, event)
                     : 1;

    if (event->type == OPENMP_MEMBER && event->payload_size >= sizeof cursor->member)
        memcpy(&cursor->member, event->payload, sizeof cursor->member);
    return result;
}

static void give_implied_record(struct thread_cursor *cursor, struct trace_event *event)
{
    if (step_of(cursor->step.word) == STEP_FORK) {
        cursor->forked = cursor->member.team + 1;
        event->type = OPENMP_FORK;
        event->payload = &cursor->forked;
        event->payload_size = sizeof cursor->forked;
    } else {
        cursor->member.team++;
        event->type = OPENMP_MEMBER;
        event->payload = &cursor->member;
        event->payload_size = sizeof cursor->member;
    }
}

static int continue_step(struct thread_cursor *cursor, struct trace_event *event)
{
    struct unread_step *step = &cursor->step;

    *event = (struct trace_event){
        .time = cursor->time, .thread = cursor->thread, .depth = cursor->depth};
    step->events--;
    if (step->ends) {
        step->ends--;
        event->type = TRACE_END;
        return end_region(cursor, event);
    }
    if (!step->has_begun) {
        step->has_begun = true;
        event->type = TRACE_BEGIN;
        return begin_region(cursor, step_name(step->word), event);
    }
    give_implied_record(cursor, event);
    return 1;
}

static int start_step(struct thread_cursor *cursor, uint32_t word, struct trace_event *event)
{
    static const uint8_t after_ends[] = {
        [STEP_FORK] = 2, [STEP_START] = 2, [STEP_IDLE] = 1, [STEP_JOIN] = 0};
    uint8_t ends = step_ends(step_of(word), cursor->member);

    cursor->step = (struct unread_step){word, ends + after_ends[step_of(word)], ends, false};
    return continue_step(cursor, event);
}

/* 0 for a record that is no event. */
static int decode(struct thread_cursor *cursor, const struct record *record,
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
        return close_regions(cursor, event);
    case TRACE_STEP:
        return start_step(cursor, record->id, event);
    case 0:
    case TRACE_NAME:
    case TRACE_PROPERTY:
        return 0;
    default:
        return decode_for_adapter(cursor, record, event);
    }
}

int thread_cursor_next(struct thread_cursor *cursor, struct trace_event *event)
{
    struct record record;
    int result;

    if (cursor->step.events)
        return continue_step(cursor, event);
    if (cursor->closing)
        return close_regions(cursor, event);
    do {
        if ((result = scanner_next(&cursor->scanner, &record)) <= 0)
            return result ? result : run_out(cursor, event);
        int64_t time = file_time(cursor->scanner.file, cursor->scanner.ticks);
        cursor->time = MIN(MAX(time, cursor->time), cursor->end);
        *event = (struct trace_event){.time = cursor->time,
                                      .type = record.type,
                                      .flags = record.flags,
                                      .thread = cursor->thread,
                                      .depth = cursor->depth,
                                      .payload = record.payload,
                                      .payload_size = record.size};
        if (record.type == TRACE_BEGIN)
            return begin_region(cursor, record.id, event);
        if (record.type == TRACE_END)
            return end_region(cursor, event);
    } while (!(result = decode(cursor, &record, event)));
    return result;
}
