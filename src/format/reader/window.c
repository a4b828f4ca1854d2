/* Lets a cursor read only a window of time: it starts at the chunk in which the window does, and
 * stops after the last. */
#include <sys/param.h>

#include "format/reader/cursor.h"

static uint64_t ticks_at(const struct trace_file *file, int64_t time)
{
    double ticks = ((double)time - (double)file->first_time) / file->ns_per_tick;

    return file->first_ticks + (uint64_t)MIN(MAX(ticks, 0), READER_TIME_MAX);
}

/* Takes the regions that are open at the start of a chunk from its TRACE_OPEN. */
static int restate(struct thread_cursor *cursor, const struct scanned_record *record)
{
    struct trace_open open;
    uint32_t count = (record->size - sizeof open) / sizeof(uint32_t);
    int64_t time = MAX(cursor->time, file_time(cursor->scanner.file, cursor->scanner.ticks));

    memcpy(&open, record->payload, sizeof open);
    cursor->arrival.member = cursor->member = open.member;
    int error = open.followed ? follow_team(cursor, open.followed) : 0;
    if (error)
        return error;
    if (ARRAY_EXTEND(&cursor->stack, count))
        return reader_out_of_memory(cursor->scanner.file->reader);
    cursor->time = MIN(time, cursor->end);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t id = payload_word(record->payload, sizeof open / sizeof id + i);
        if (id == NAME_FOLLOWED) {
            id = followed_id(cursor, !cursor->followed_depth);
            if (!cursor->followed_depth)
                cursor->followed_depth = i + 1;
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
    ssize_t first = stream_chunks_until(scanner->stream, ticks_at(scanner->file, cursor->from));
    ssize_t last = stream_chunks_until(scanner->stream, ticks_at(scanner->file, cursor->to));
    struct scanned_record record = {0};

    if (first < 0 || last < 0)
        return (int)MIN(first, last);
    scanner->chunk_limit = MAX(last, 1);
    /* The window starts in chunk `first - 1`, and a join or a run of the one before may reach into
     * it. From there, this goes back to a chunk that lists its open regions. */
    for (ssize_t chunk = first - 2; chunk > 0 && scanner->file->has_ops; chunk--) {
        int result = scanner_enter(scanner, chunk);
        if (!result)
            result = scanner_next(scanner, &record);
        if (result < 0)
            return result;
        if (result && record.type == TRACE_OPEN)
            return restate(cursor, &record);
    }
    scanner_seek(scanner, (struct stream_position){0});
    return 0;
}
