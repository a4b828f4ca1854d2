/* Merges threads by time, through a heap. Equal times go by thread. */
#include <stdlib.h>
#include <sys/param.h>

#include "format/packed.h"
#include "format/reader/cursor.h"

/* Every thread of a partition may be read side by side. */
enum {
    BUFFERS_TOTAL = 256 << 20,
    BUFFER_MIN = 1 << 10,
    PACKED_BUFFER_MIN = PIECE_SIZE / 4, /* each refill unpacks a whole piece */
    ROUNDING_NS = 100
};

struct heap_entry {
    int64_t time;
    struct cursor_lane *lane;
};

static struct trace_cursor *new_cursor(struct trace *trace, size_t threads)
{
    struct trace_cursor *cursor = calloc(
        1, sizeof *cursor + threads * (sizeof(struct cursor_lane) + sizeof(struct heap_entry)));

    if (cursor)
        cursor->heap = (struct heap_entry *)(cursor->lanes + threads);
    else
        reader_out_of_memory(reader_of(trace));
    return cursor;
}

static size_t buffer_size(const struct trace *trace, uint32_t thread, size_t threads)
{
    size_t size = PIECE_SIZE, least = trace->threads.items[thread].stream->file->is_packed
                                          ? PACKED_BUFFER_MIN
                                          : BUFFER_MIN;

    while (size > least && size * threads > BUFFERS_TOTAL)
        size /= 2;
    return size;
}

static void add_lane(struct trace_cursor *cursor, struct trace *trace, uint32_t thread,
                     const struct trace_selection *selection, size_t threads)
{
    struct cursor_lane *lane = &cursor->lanes[cursor->count++];

    thread_cursor_open(&lane->cursor, trace, thread, selection->types,
                       buffer_size(trace, thread, threads));
    if (selection->clocks)
        lane->cursor.clock = selection->clocks[trace->threads.items[thread].process];
    if (!selection->to)
        return;
    int64_t end = trace_corrected_time(lane->cursor.clock, trace->end);
    lane->cursor.from =
        trace_stored_time(lane->cursor.clock, MIN(selection->from, end)) - ROUNDING_NS;
    lane->cursor.to = trace_stored_time(lane->cursor.clock, MIN(selection->to, end)) + ROUNDING_NS;
    lane->cursor.is_busy = lane->cursor.must_seek = true;
}

struct trace_cursor *trace_read(struct trace *trace, struct trace_selection selection)
{
    size_t threads = selection.processes ? 0 : trace->threads.count;

    if (!selection.processes)
        selection.process_count = 0;
    for (uint32_t i = 0; i < selection.process_count; i++)
        threads += trace->processes.items[selection.processes[i]].thread_count;
    struct trace_cursor *cursor = new_cursor(trace, threads);
    for (uint32_t i = 0; cursor && !selection.processes && i < threads; i++)
        add_lane(cursor, trace, i, &selection, threads);
    for (uint32_t i = 0; cursor && i < selection.process_count; i++) {
        const struct trace_process *process = &trace->processes.items[selection.processes[i]];
        for (uint32_t thread = 0; thread < process->thread_count; thread++)
            add_lane(cursor, trace, process->first_thread + thread, &selection,
                     MAX(threads, trace->partition.threads));
    }
    return cursor;
}

struct trace_cursor *trace_read_thread(struct trace *trace, uint32_t thread, uint64_t types)
{
    struct trace_cursor *cursor = new_cursor(trace, 1);

    /* Only threads that are followed are read side by side in this way. */
    if (cursor)
        add_lane(cursor, trace, thread, &(struct trace_selection){.types = types},
                 reader_of(trace)->following ? trace->threads.count : 1);
    return cursor;
}

void trace_cursor_correct(struct trace_cursor *cursor, struct trace_clock clock)
{
    cursor->lanes->cursor.clock = clock;
}

void trace_cursor_close(struct trace_cursor *cursor)
{
    if (!cursor)
        return;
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

static int fill_heap(struct trace_cursor *cursor)
{
    cursor->started = true;
    for (size_t i = 0; i < cursor->count; i++) {
        struct cursor_lane *lane = &cursor->lanes[i];
        int result = thread_cursor_next(&lane->cursor, &lane->next);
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
    int result = thread_cursor_next(&top->lane->cursor, &top->lane->next);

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
    return cursor->count == 1 ? thread_cursor_next(&cursor->lanes->cursor, event)
                              : merge_next(cursor, event);
}
