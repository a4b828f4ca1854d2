#include "analysis/levels.h"

/* One counter as one thread has read it. */
struct counter_level {
    int64_t value, first;         /* at its latest reading, and at its first */
    unsigned status;              /* of the latest reading */
    uint32_t resets, gaps, stops; /* how many readings have had each of these faults */
    uint32_t depth;               /* on the stack: of its region */
};

struct thread_levels {
    unsigned awaited; /* the event that the latest reading is for: TRACE_BEGIN, TRACE_END or 0 */
    ARRAY(struct counter_level) now;   /* by the process's counters */
    ARRAY(struct counter_level) stack; /* a copy of `now` from the begin of each open region */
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
        struct counter_level *level = AT(&thread->now, i);
        struct wide_rise more = {((const int32_t *)rises)[i], 0};
        if (is_wide)
            memcpy(&more, rises + i * size, size);
        level->value += (uint64_t)more.rise;
        if (is_first)
            level->first = level->value;
        level->status = more.status & (READING_IS_VOID | COUNT_LATE);
        if (more.status & TARE_WAS_RESET)
            level->resets++;
        if (more.status & TARE_STALE)
            level->gaps++;
        if (more.status & COUNT_STOPPED)
            level->stops++;
    }
    thread->awaited = event->flags & READING_ENDS ? TRACE_END : TRACE_BEGIN;
}

static void add_rise(struct counter_value *value, const struct counter_level *begin,
                     const struct counter_level *end)
{
    value->status |= begin->status;
    if (begin->resets != end->resets)
        value->status |= TARE_WAS_RESET;
    if (begin->gaps != end->gaps)
        value->status |= TARE_STALE;
    if (begin->stops != end->stops)
        value->status |= COUNT_STOPPED;
    value->rise = (int64_t)((uint64_t)end->value - (uint64_t)begin->value);
    value->has_rise = !(value->status & COUNT_LACKS_RISE);
}

/* The levels at the begin of the region that ends, or NULL. They last until the next begin. */
static const struct counter_level *pop(struct thread_levels *thread, uint32_t depth)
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
    uint32_t process = trace->threads.items[event->thread].process;
    const counter_uses *counters = &levels->table->by_process[process];
    const struct counter_level *begin = NULL;

    if (event->type == TRACE_READING)
        take_reading(thread, counters->count, event);
    if (event->type == TRACE_END)
        begin = pop(thread, event->depth);
    if (event->type != thread->awaited)
        return (struct counter_values){0};
    thread->awaited = 0;
    for (size_t i = 0; i < counters->count; i++) {
        struct counter_level *level = &thread->now.items[i];
        bool is_cached = levels->table->counters.items[counters->items[i].index].renewal_ns;
        levels->values[i] = (struct counter_value){
            .counter = counters->items[i].index,
            .status = level->status | (is_cached ? COUNT_CACHED : 0),
            .shown = level->value,
            .level = (int64_t)((uint64_t)level->value - (uint64_t)level->first),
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
