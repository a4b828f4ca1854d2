#include "analysis/levels.h"

struct level {
    int64_t value, first;
    unsigned status; /* of the latest reading */
    uint32_t resets, gaps, stops;
    uint32_t depth; /* on the stack: of its region */
};

struct thread_levels {
    unsigned awaited; /* TRACE_BEGIN, TRACE_END or 0 */
    ARRAY(struct level) now, stack;
};

static void take_reading(struct thread_levels *thread, size_t count,
                         const struct trace_event *event)
{
    bool is_wide = event->flags & READING_WIDE;
    size_t size = is_wide ? sizeof(struct wide_rise) : sizeof(int32_t);
    const char *rises = (const char *)event->payload + sizeof(struct trace_reading);

    if (event->payload_size < sizeof(struct trace_reading) + count * size)
        return;
    for (size_t i = 0; i < count; i++) {
        bool is_first = i == thread->now.count;
        struct level *level = AT(&thread->now, i);
        struct wide_rise more = {((const int32_t *)rises)[i], 0};
        if (is_wide)
            memcpy(&more, rises + i * size, size);
        level->value += (uint64_t)more.rise;
        level->first = is_first ? level->value : level->first;
        level->status = more.status & (READING_IS_VOID | COUNT_LATE);
        level->resets += !!(more.status & TARE_WAS_RESET);
        level->gaps += !!(more.status & TARE_STALE);
        level->stops += !!(more.status & COUNT_STOPPED);
    }
    thread->awaited = event->flags & READING_ENDS ? TRACE_END : TRACE_BEGIN;
}

static void add_rise(struct counter_value *value, const struct level *begin,
                     const struct level *end)
{
    value->status |= begin->status | (begin->resets != end->resets ? TARE_WAS_RESET : 0) |
                     (begin->gaps != end->gaps ? TARE_STALE : 0) |
                     (begin->stops != end->stops ? COUNT_STOPPED : 0);
    value->rise = (int64_t)((uint64_t)end->value - (uint64_t)begin->value);
    value->has_rise = !(value->status & COUNT_LACKS_RISE);
}

/* The levels at the begin of the region that ends, or NULL. They last until the next begin. */
static const struct level *pop(struct thread_levels *thread, uint32_t depth)
{
    if (!thread->stack.count || thread->stack.items[thread->stack.count - 1].depth != depth)
        return NULL;
    thread->stack.count -= thread->now.count;
    return thread->stack.items + thread->stack.count;
}

struct counter_values levels_follow(struct counter_levels *levels, const struct trace *trace,
                                    const struct trace_event *event)
{
    if (!levels->table->counters.count)
        return (struct counter_values){0};
    struct thread_levels *thread = AT(&levels->threads, event->thread);
    __auto_type counters = &levels->table->by_process[trace->threads.items[event->thread].process];

    if (event->type == TRACE_READING)
        take_reading(thread, counters->count, event);
    const struct level *begin = event->type == TRACE_END ? pop(thread, event->depth) : NULL;
    if (event->type != thread->awaited)
        return (struct counter_values){0};
    thread->awaited = 0;
    for (size_t i = 0; i < counters->count; i++) {
        struct level *level = &thread->now.items[i];
        bool is_cached = levels->table->counters.items[counters->items[i].index].renewal_ns;
        levels->values[i] = (struct counter_value){
            counters->items[i].index, level->status | (is_cached ? COUNT_CACHED : 0), level->value,
            (int64_t)((uint64_t)level->value - (uint64_t)level->first),
            .has_level = !(level->status & READING_IS_VOID)};
        level->depth = event->depth;
        if (event->type == TRACE_BEGIN)
            *PUSH(&thread->stack) = *level;
        else if (begin)
            add_rise(&levels->values[i], &begin[i], level);
    }
    return (struct counter_values){levels->values, counters->count};
}

void levels_free(struct counter_levels *levels)
{
    EACH (thread, &levels->threads) {
        free(thread->now.items);
        free(thread->stack.items);
    }
    free(levels->threads.items);
}
