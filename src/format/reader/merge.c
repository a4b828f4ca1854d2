/* Merges threads by time, through a heap. Equal times go by thread. */
#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "format/packed.h"
#include "format/reader/cursor.h"

enum {
    BUFFERS_TOTAL = 256 << 20, /* for all threads of a partition, which may be read side by side */
    BUFFER_MIN = 1 << 10,
    PACKED_BUFFER_MIN = PIECE_SIZE / 4, /* each refill unpacks a whole piece */
    ROUNDING_NS = 100 /* by which a window is widened, since trace_stored_time is not exact */
};

struct heap_entry {
    int64_t time;
    struct merged_thread *merged;
};

static struct trace_cursor *new_cursor(struct trace *trace, size_t threads)
{
    struct trace_cursor *cursor = calloc(
        1, sizeof *cursor + threads * (sizeof(struct merged_thread) + sizeof(struct heap_entry)));

    if (cursor)
        cursor->heap = (struct heap_entry *)(cursor->threads + threads);
    else
        reader_out_of_memory(reader_of(trace));
    return cursor;
}

static size_t buffer_size(const struct trace *trace, uint32_t thread, size_t threads)
{
    bool is_packed = trace->threads.items[thread].stream->file->is_packed;
    size_t least = is_packed ? PACKED_BUFFER_MIN : BUFFER_MIN;
    size_t size = PIECE_SIZE;

    while (size > least && size * threads > BUFFERS_TOTAL)
        size /= 2;
    return size;
}

static void add_thread(struct trace_cursor *cursor, struct trace *trace, uint32_t thread,
                       const struct trace_selection *selection, size_t threads)
{
    struct merged_thread *merged = &cursor->threads[cursor->count++];

    thread_cursor_open(&merged->cursor, trace, thread, selection->types,
                       buffer_size(trace, thread, threads));
    if (selection->clocks)
        merged->cursor.clock = selection->clocks[trace->threads.items[thread].process];
    if (!selection->to)
        return;
    int64_t end = trace_corrected_time(merged->cursor.clock, trace->end);
    merged->cursor.from =
        trace_stored_time(merged->cursor.clock, MIN(selection->from, end)) - ROUNDING_NS;
    merged->cursor.to =
        trace_stored_time(merged->cursor.clock, MIN(selection->to, end)) + ROUNDING_NS;
    merged->cursor.is_busy = merged->cursor.must_seek = true;
}

static struct trace_cursor *read_processes(struct trace *trace,
                                           const struct trace_selection *selection)
{
    size_t threads = 0;

    for (uint32_t i = 0; i < selection->process_count; i++) {
        assert(selection->processes[i] < trace->processes.count);
        threads += trace->processes.items[selection->processes[i]].thread_count;
    }
    struct trace_cursor *cursor = new_cursor(trace, threads);
    if (!cursor)
        return NULL;
    for (uint32_t i = 0; i < selection->process_count; i++) {
        const struct trace_process *process = &trace->processes.items[selection->processes[i]];
        for (uint32_t thread = 0; thread < process->thread_count; thread++)
            add_thread(cursor, trace, process->first_thread + thread, selection,
                       MAX(threads, trace->partition.threads));
    }
    return cursor;
}

struct trace_cursor *trace_read(struct trace *trace, struct trace_selection selection)
{
    if (selection.processes)
        return read_processes(trace, &selection);
    struct trace_cursor *cursor = new_cursor(trace, trace->threads.count);
    for (uint32_t i = 0; cursor && i < trace->threads.count; i++)
        add_thread(cursor, trace, i, &selection, trace->threads.count);
    return cursor;
}

struct trace_cursor *trace_read_thread(struct trace *trace, uint32_t thread, uint64_t types)
{
    struct trace_cursor *cursor = new_cursor(trace, 1);

    /* Only in a trace that is being followed are many such cursors open at once. */
    if (cursor)
        add_thread(cursor, trace, thread, &(struct trace_selection){.types = types},
                   reader_of(trace)->following ? trace->threads.count : 1);
    return cursor;
}

void trace_cursor_correct(struct trace_cursor *cursor, struct trace_clock clock)
{
    cursor->threads->cursor.clock = clock;
}

void trace_cursor_close(struct trace_cursor *cursor)
{
    if (!cursor)
        return;
    for (size_t i = 0; i < cursor->count; i++)
        thread_cursor_close(&cursor->threads[i].cursor);
    free(cursor);
}

static bool precedes(struct heap_entry a, struct heap_entry b)
{
    return a.time < b.time || (a.time == b.time && a.merged < b.merged);
}

static void sift_down(struct trace_cursor *cursor, size_t i)
{
    struct heap_entry *heap = cursor->heap, entry = heap[i];

    while (2 * i + 1 < cursor->waiting) {
        size_t child = 2 * i + 1;
        /* A sum and no `if`, since which child is earlier cannot be predicted. */
        child += child + 1 < cursor->waiting && precedes(heap[child + 1], heap[child]);
        if (!precedes(heap[child], entry))
            break;
        heap[i] = heap[child];
        i = child;
    }
    heap[i] = entry;
}

static int fill_heap(struct trace_cursor *cursor)
{
    cursor->started = true;
    for (size_t i = 0; i < cursor->count; i++) {
        struct merged_thread *merged = &cursor->threads[i];
        int result = thread_cursor_next(&merged->cursor, &merged->next);
        if (result < 0)
            return result;
        if (result)
            cursor->heap[cursor->waiting++] = (struct heap_entry){merged->next.time, merged};
    }
    for (size_t i = cursor->waiting / 2; i-- > 0;)
        sift_down(cursor, i);
    return 0;
}

/* The thread of the previous event moves on only now, since that ends the life of its payload. */
static int replace_top(struct trace_cursor *cursor)
{
    if (!cursor->waiting)
        return 0;
    struct heap_entry *top = cursor->heap;
    int result = thread_cursor_next(&top->merged->cursor, &top->merged->next);

    if (result > 0)
        top->time = top->merged->next.time;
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
    *event = cursor->heap->merged->next;
    return 1;
}

int trace_next(struct trace_cursor *cursor, struct trace_event *event)
{
    return cursor->count == 1 ? thread_cursor_next(&cursor->threads->cursor, event)
                              : merge_next(cursor, event);
}
