#include "analysis/live.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/clock.h"

struct last_sample {
    int64_t time, value;
};

struct live_thread {
    struct trace_cursor *cursor;
    int64_t counted; /* until when */
    bool ended;
    ARRAY(uint32_t) stack;
    ARRAY(struct last_sample) samples; /* by name */
};

struct live_name {
    uint32_t name;
    uint64_t calls, recent_calls;
    int64_t recent_self;
    bool sampled;
    double level; /* a counter's rate, or a gauge's value */
};

static bool is_running(const struct trace_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    return !process->header.end_ticks && !process->replaced &&
           (strcmp(host, process->header.host) != 0 || kill(process->header.pid, 0) == 0 ||
            errno != ESRCH);
}

static void count_until(struct live *live, struct live_thread *thread, int64_t time)
{
    if (thread->stack.count && time > thread->counted)
        live->names.items[thread->stack.items[thread->stack.count - 1]].recent_self +=
            time - thread->counted;
    thread->counted = MAX(thread->counted, time);
}

static void add_levels(struct live *live, const struct live_thread *thread,
                       const struct last_sample *before, size_t known)
{
    for (size_t name = 0; name < thread->samples.count; name++) {
        struct last_sample now = thread->samples.items[name];
        struct last_sample then =
            name < known && before[name].time ? before[name] : (struct last_sample){live->since, 0};
        if (!now.time)
            continue;
        live->names.items[name].sampled = true;
        if (live->trace->names.items[name].flags & NAME_GAUGE)
            live->names.items[name].level = (double)now.value;
        else if (now.time > then.time)
            live->names.items[name].level +=
                1e9 * ((double)now.value - (double)then.value) / (double)(now.time - then.time);
    }
}

static int catch_up(struct live *live, struct live_thread *thread)
{
    struct trace_event event;
    size_t known = thread->samples.count;
    struct last_sample *before = NEW(struct last_sample, known);
    int result;

    for (size_t i = 0; i < known; i++)
        before[i] = thread->samples.items[i];
    while ((result = trace_next(thread->cursor, &event)) > 0) {
        count_until(live, thread, event.time);
        if (event.type == TRACE_BEGIN) {
            *PUSH(&thread->stack) = event.name;
            live->names.items[event.name].calls++;
            live->names.items[event.name].recent_calls++;
        } else if (event.type == TRACE_END) {
            thread->stack.count--;
        } else if (event.type == TRACE_SAMPLE) {
            *AT(&thread->samples, event.name) = (struct last_sample){event.time, event.sample};
        }
    }
    add_levels(live, thread, before, known);
    free(before);
    return result;
}

int live_update(struct live *live)
{
    struct trace *trace = live->trace;
    int64_t now = (int64_t)clock_ns(CLOCK_REALTIME);
    int error = trace_refresh(trace);

    live->since = live->until ? live->until : now;
    live->running = 0;
    EACH (process, &trace->processes) {
        live->running += is_running(process);
        live->since = live->until ? live->since : MIN(live->since, process->start);
    }
    live->until = live->running || !trace->processes.count ? now : MAX(trace->end, live->since + 1);
    for (uint32_t i = 0; i < trace->names.count; i++) {
        struct live_name *name = AT(&live->names, i);
        *name = (struct live_name){.name = i, .calls = name->calls};
    }
    for (uint32_t i = 0; !error && i < trace->threads.count; i++) {
        struct live_thread *thread = AT(&live->threads, i);
        if (!thread->cursor)
            thread->cursor = must(trace_read_thread(trace, i));
        error = catch_up(live, thread);
        /* A region that is still open is as hot as one that has ended. */
        if (!trace->threads.items[i].dropped &&
            is_running(&trace->processes.items[trace->threads.items[i].process]))
            count_until(live, thread, now);
    }
    return error;
}

static int by_heat(const void *left, const void *right)
{
    const struct live_name *a = left, *b = right;

    return a->recent_self != b->recent_self ? COMPARE(b->recent_self, a->recent_self)
                                            : COMPARE(b->calls, a->calls);
}

static size_t print_counters(const struct live *live, struct page *page, size_t rows)
{
    static const struct column columns[] = {
        {NULL, "now", COLUMN_NUMBER, false}, {.title = "counter"}, {0}};

    table_begin(page, NULL, "Counters", columns);
    EACH (name, &live->names) {
        const struct trace_name *counter = &live->trace->names.items[name->name];
        if (!name->sampled || page->rows == rows)
            continue;
        OWNED *level =
            amount_text(name->level, counter->unit, counter->flags & NAME_GAUGE ? "" : "/s");
        ROW(page, WORDS(level), WORDS(counter->text));
    }
    table_end(page);
    return page->rows;
}

void live_print(const struct live *live, struct page *page, size_t rows)
{
    static const struct column columns[] = {{NULL, "self", COLUMN_PERCENT, false},
                                            {NULL, "calls/s", COLUMN_NUMBER, false},
                                            {NULL, "calls", COLUMN_NUMBER, false},
                                            {.title = "region"},
                                            {0}};
    double window = (double)MAX(live->until - live->since, 1);
    ARRAY(struct live_name) hot = {0};

    rows -= print_counters(live, page, rows / 2);
    EACH (name, &live->names)
        if (name->calls)
            *PUSH(&hot) = *name;
    SORT(&hot, by_heat);
    table_begin(page, NULL, "Regions (100% is one thread)", columns);
    for (size_t i = 0; i < MIN(rows, hot.count); i++)
        ROW(page, FIGURE(100.0L * hot.items[i].recent_self / window),
            FIGURE(1e9L * hot.items[i].recent_calls / window), FIGURE(hot.items[i].calls),
            WORDS(live->trace->names.items[hot.items[i].name].text));
    table_end(page);
    free(hot.items);
}

void live_free(struct live *live)
{
    EACH (thread, &live->threads) {
        trace_cursor_close(thread->cursor);
        free(thread->stack.items);
        free(thread->samples.items);
    }
    free(live->threads.items);
    free(live->names.items);
    trace_close(live->trace);
}
