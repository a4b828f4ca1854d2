/* trace_visit, the loop that analysis spends its time in. The three commonest forms of word are
 * decoded inline, so that their events stay in registers, and the visitor needs no second look at
 * their type.
 *
 * Ownership: an event and its payload last until the visitor returns.
 * Threads: the one that has the trace. */
#pragma once

#include <sys/param.h>

#include "base/prefetch.h"
#include "format/reader/cursor.h"

/* A begin with the name of a caller, as "MPI_Send main a.c:7", is given as a begin of "MPI_Send".
 * Its TRACE_CALLER comes next. */
HOT void find_callee(struct thread_cursor *cursor, uint32_t id, struct trace_event *event)
{
    uint32_t callee = cursor->scanner.file->reader->trace.names.items[event->name].callee;

    if (callee == TRACE_NO_NAME)
        return;
    event->name = callee;
    if (!is_type(TRACE_CALLER, cursor->types))
        return;
    cursor->caller = id;
    cursor->is_busy = true;
}

/* The next word in the buffer; 0 if that is empty, or if a pending event comes first. */
HOT uint32_t next_word(const struct thread_cursor *cursor)
{
    return MOSTLY(!cursor->is_busy && cursor->scanner.at != cursor->scanner.end)
               ? *cursor->scanner.at
               : 0;
}

HOT void take_word(struct thread_cursor *cursor, uint32_t delta, unsigned type,
                   struct trace_event *event)
{
    /* A buffer's first word is never taken here, so the time has followed the ticks so far. */
    if (delta) {
        cursor->scanner.ticks += delta;
        int64_t time = file_time(cursor->scanner.file, cursor->scanner.ticks);
        cursor->time = MIN(MAX(time, cursor->time), cursor->end);
    }
    cursor->scanner.at++;
    *event = (struct trace_event){.time = corrected_time(cursor, cursor->time),
                                  .type = type,
                                  .thread = cursor->thread,
                                  .depth = cursor->depth};
}

/* Each of these takes the next word if it is the common case of its form, and else nothing. */
HOT bool take_begin(struct thread_cursor *cursor, uint32_t word, struct trace_event *event)
{
    if (word < WORD_BEGIN)
        return false;
    uint32_t id = (word ^ WORD_BEGIN) >> BEGIN_DELTA_BITS;
    uint32_t name = file_name(cursor->scanner.file, id);

    if (RARELY(!id || name == TRACE_NO_NAME || cursor->depth == cursor->stack.count))
        return false;
    take_word(cursor, word & ((1u << BEGIN_DELTA_BITS) - 1), TRACE_BEGIN, event);
    event->name = name;
    if (cursor->scanner.file->has_callers)
        find_callee(cursor, id, event);
    cursor->stack.items[cursor->depth++] = (struct open_region){event->time, event->name};
    return true;
}

HOT bool take_end(struct thread_cursor *cursor, uint32_t word, struct trace_event *event)
{
    if (word < WORD_END ||
        RARELY(word >= cursor->scanner.file->ends_below || !cursor->depth || cursor->request_count))
        return false;
    const struct open_region *region = &cursor->stack.items[--cursor->depth];

    take_word(cursor, word ^ WORD_END, TRACE_END, event);
    event->name = region->name;
    event->begin = region->begin;
    return true;
}

HOT bool take_repeat(struct thread_cursor *cursor, uint32_t word, struct trace_event *event)
{
    if (RARELY(word < WORD_REPEAT || word >= WORD_END || !cursor->repeats))
        return false;
    uint32_t head = cursor->repeats[(word >> REPEAT_SLOT_SHIFT) % REPEAT_SLOTS].head;

    if (RARELY(!is_type(head >> RECORD_TYPE_SHIFT, MESSAGE_TYPES) ||
               head & REQUEST_WHOLE << RECORD_FLAGS_SHIFT))
        return false;
    take_word(cursor, word & ((1u << REPEAT_DELTA_BITS) - 1), head >> RECORD_TYPE_SHIFT, event);
    event->flags = head >> RECORD_FLAGS_SHIFT;
    event->payload = repeat_decode(cursor->repeats, word)->payload;
    event->payload_size = 4 * (head & RECORD_WORDS_MAX);
    return true;
}

/* Calls `visit`, which should be inline too, for up to `most` events. Returns what trace_next has
 * returned for the last. */
HOT int trace_visit(struct trace_cursor *all, uint64_t most,
                    void (*visit)(void *context, const struct trace_event *event), void *context)
{
    struct thread_cursor *cursor = &all->threads->cursor;
    bool is_inline = all->count == 1 && !(~cursor->types & (REGION_TYPES | MESSAGE_TYPES));

    /* Where thousands of cursors take turns, each has left the cache since its last. */
    if (is_inline && cursor->repeats) {
        prefetched(cursor->scanner.at, 8 * CACHE_LINE);
        prefetched(cursor->repeats, REPEAT_SLOTS * sizeof *cursor->repeats);
    }
    for (; most; most--) {
        uint32_t word = is_inline ? next_word(cursor) : 0;
        struct trace_event begin, end, record, other;
        if (take_begin(cursor, word, &begin)) {
            visit(context, &begin);
        } else if (take_end(cursor, word, &end)) {
            visit(context, &end);
        } else if (take_repeat(cursor, word, &record)) {
            if (record.type < TRACE_MPI_FIRST || record.type > TRACE_MPI_LAST)
                __builtin_unreachable();
            visit(context, &record);
        } else {
            int result =
                is_inline ? thread_cursor_next_slowly(cursor, &other) : trace_next(all, &other);
            if (result <= 0)
                return result;
            visit(context, &other);
        }
    }
    return 1;
}
