/* Merges threads by time, through a heap. Equal times go by thread. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/reader/cursor.h"

enum {
    BUFFERS_TOTAL = 8 << 20, /* shared by the threads of one cursor */
    BUFFER_MIN = 512,
    PACKED_BUFFER_MIN = 8 << 10, /* each refill unpacks a whole piece */
};

struct lane {
    struct thread_cursor cursor;
    struct trace_event next;
};

struct heap_entry {
    int64_t time;
    struct lane *lane;
};

struct trace_cursor {
    struct reader *reader;
    uint64_t types;
    bool direct, started;
    size_t count, waiting;
    struct heap_entry *heap;
    struct lane lanes[];
};

struct trace_cursor *trace_read_selected(struct trace *trace, uint32_t first, uint32_t count,
                                         uint64_t types)
{
    size_t share =
        BUFFERS_TOTAL / (reader_of(trace)->following ? trace->threads.count + 1 : count + 1);
    struct trace_cursor *cursor =
        calloc(1, sizeof *cursor + count * (sizeof(struct lane) + sizeof(struct heap_entry)));

    if (!cursor) {
        reader_out_of_memory(reader_of(trace));
        return NULL;
    }
    cursor->reader = reader_of(trace);
    cursor->types = types;
    cursor->direct = count == 1 && types == UINT64_MAX;
    cursor->count = count;
    cursor->heap = (struct heap_entry *)(cursor->lanes + count);
    for (uint32_t i = 0; i < count; i++) {
        size_t least = trace->threads.items[first + i].stream->file->is_packed ? PACKED_BUFFER_MIN
                                                                               : BUFFER_MIN;
        thread_cursor_open(&cursor->lanes[i].cursor, trace, first + i,
                           MIN(MAX(share, least), READER_BUFFER));
    }
    return cursor;
}

struct trace_cursor *trace_read_thread(struct trace *trace, uint32_t thread)
{
    return trace_read_selected(trace, thread, 1, UINT64_MAX);
}

struct trace_cursor *trace_read_merged(struct trace *trace)
{
    return trace_read_selected(trace, 0, trace->threads.count, UINT64_MAX);
}

void trace_cursor_close(struct trace_cursor *cursor)
{
    if (!cursor)
        return;
    progress_hide(&cursor->reader->progress);
    for (size_t i = 0; i < cursor->count; i++)
        thread_cursor_close(&cursor->lanes[i].cursor);
    free(cursor);
}

static bool precedes(struct heap_entry a, struct heap_entry b)
{
    return a.time < b.time || (a.time == b.time && a.lane < b.lane);
}

static void sift_down(struct trace_cursor *cursor, size_t i)
{
    struct heap_entry *heap = cursor->heap, entry = heap[i];

    for (size_t child; (child = 2 * i + 1) < cursor->waiting; i = child) {
        child += child + 1 < cursor->waiting && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], entry))
            break;
        heap[i] = heap[child];
    }
    heap[i] = entry;
}

static int advance(const struct trace_cursor *cursor, struct lane *lane)
{
    int result;

    do
        result = thread_cursor_next(&lane->cursor, &lane->next);
    while (result > 0 && !(cursor->types & TRACE_TYPE(lane->next.type)));
    return result;
}

static int fill_heap(struct trace_cursor *cursor)
{
    cursor->started = true;
    for (size_t i = 0; i < cursor->count; i++) {
        struct lane *lane = &cursor->lanes[i];
        int result = advance(cursor, lane);
        if (result < 0)
            return result;
        if (result)
            cursor->heap[cursor->waiting++] = (struct heap_entry){lane->next.time, lane};
    }
    for (size_t i = cursor->waiting / 2; i-- > 0;)
        sift_down(cursor, i);
    return 0;
}

/* The lane of the last event moves on only now, since that ends its payload's life. */
static int replace_top(struct trace_cursor *cursor)
{
    if (!cursor->waiting)
        return 0;
    struct heap_entry *top = cursor->heap;
    int result = advance(cursor, top->lane);

    if (result > 0)
        top->time = top->lane->next.time;
    else
        *top = cursor->heap[--cursor->waiting];
    sift_down(cursor, 0);
    return MIN(result, 0);
}

static __attribute__((noinline)) int merge_next(struct trace_cursor *cursor,
                                                struct trace_event *event)
{
    int error = cursor->started ? replace_top(cursor) : fill_heap(cursor);

    if (error || !cursor->waiting)
        return error;
    *event = cursor->heap->lane->next;
    return 1;
}

int trace_next(struct trace_cursor *cursor, struct trace_event *event)
{
    return cursor->direct ? thread_cursor_next(&cursor->lanes->cursor, event)
                          : merge_next(cursor, event);
}
