/* Starts a cursor at the chunk in which its window does, and stops it after the last. */
#include <sys/param.h>

#include "format/reader/cursor.h"

static uint64_t ticks_at(const struct trace_file *file, int64_t time)
{
    double ticks = ((double)time - (double)file->first_time) / file->ns_per_tick;

    return file->first_ticks + (uint64_t)MIN(MAX(ticks, 0), READER_TIME_MAX);
}

static int restate(struct thread_cursor *cursor, const struct record *record)
{
    struct trace_open open;
    uint32_t count = (record->size - sizeof open) / sizeof(uint32_t);
    int64_t time = MAX(cursor->time, file_time(cursor->scanner.file, cursor->scanner.ticks));

    memcpy(&open, record->payload, sizeof open);
    cursor->arrival.member = cursor->member = open.member;
    int error = open.followed ? follow_team(cursor, open.followed) : 0;
    if (error || ARRAY_EXTEND(&cursor->stack, count))
        return error ? error : reader_out_of_memory(cursor->scanner.file->reader);
    cursor->time = MIN(time, cursor->end);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = payload_word(record->payload, sizeof open / sizeof id + i);
        if (id == NAME_FOLLOWED) {
            id = followed_id(cursor, !cursor->followed_depth);
            cursor->followed_depth = cursor->followed_depth ? cursor->followed_depth : i + 1;
        }
        cursor->stack.items[i] = (struct open_region){corrected_time(cursor, cursor->time),
                                                      file_name(cursor->scanner.file, id)};
        if (cursor->stack.items[i].name == TRACE_NO_NAME)
            return scanner_corrupt(&cursor->scanner, "an event has a name that was never defined");
    }
    cursor->restated = count;
    return 0;
}

int seek_window(struct thread_cursor *cursor)
{
    struct scanner *scanner = &cursor->scanner;
    ssize_t first = stream_chunks_until(scanner->stream, ticks_at(scanner->file, cursor->from)),
            last = stream_chunks_until(scanner->stream, ticks_at(scanner->file, cursor->to));
    struct record record = {0};

    if (first < 0 || last < 0)
        return (int)MIN(first, last);
    scanner->chunk_limit = MAX(last, 1);
    first--; /* a join or a run may reach past the end of its chunk */
    while (--first > 0 && scanner->file->has_ops) {
        int result = scanner_enter(scanner, first);
        result = result ? result : scanner_next(scanner, &record);
        if (result < 0)
            return result;
        if (result && record.type == TRACE_OPEN)
            return restate(cursor, &record);
    }
    scanner_seek(scanner, (struct position){0});
    return 0;
}
