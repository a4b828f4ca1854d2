#include "analysis/live.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/profile.h"
#include "analysis/weights.h"
#include "base/clock.h"

struct last_sample {
    int64_t time, value;
};

/* What a thread's tallies of one name held at the last update, with the running one's time. */
struct previous_tally {
    uint64_t calls;
    int64_t self;
};

struct live_region {
    uint32_t name;
    double weight;
};

struct live_thread {
    struct trace_cursor *cursor;
    int64_t counted; /* the time up to which its regions' self times have been added */
    struct weighing weighing;
    ARRAY(struct live_region) stack;
    ARRAY(struct previous_tally) tallied; /* by tally */
    ARRAY(struct last_sample) samples;    /* by name */
};

struct live_name {
    uint32_t name;
    double calls, recent_calls, recent_self;
    bool is_estimate, around_samples;
    bool sampled;
    double level; /* a counter's rate, or a gauge's value */
};

bool live_is_running(const struct trace_process *process)
{
    char host[HOST_NAME_MAX + 1] = "";

    gethostname(host, HOST_NAME_MAX);
    if (!trace_is_unfinished(process))
        return false;
    if (strcmp(host, process->header.host) != 0)
        return true;
    return kill(process->header.pid, 0) == 0 || errno != ESRCH;
}

static const struct live_region *innermost(const struct live_thread *thread)
{
    return thread->stack.count ? &thread->stack.items[thread->stack.count - 1] : NULL;
}

static void count_until(struct live *live, struct live_thread *thread, int64_t time)
{
    const struct live_region *top = innermost(thread);

    if (top && time > thread->counted)
        live->names.items[top->name].recent_self += top->weight * (double)(time - thread->counted);
    thread->counted = MAX(thread->counted, time);
}

static void add_calls(struct live *live, uint32_t name, double calls)
{
    live->names.items[name].calls += calls;
    live->names.items[name].recent_calls += calls;
}

static void begin(struct live *live, struct live_thread *thread, uint32_t name)
{
    struct weight weight = weight_of(&thread->weighing, &live->trace->names.items[name]);
    const struct live_region *outer = innermost(thread);

    if (outer && weight.is_estimate && weight.time != outer->weight)
        live->names.items[outer->name].around_samples = true;
    *PUSH(&thread->stack) = (struct live_region){name, weight.time};
    add_calls(live, name, weight.calls);
    live->names.items[name].is_estimate |= weight.is_estimate;
}

/* `now` is 0 for a thread that has stopped. */
static void read_tallies(struct live *live, struct live_thread *thread,
                         const struct trace_thread *known, int64_t now)
{
    EACH (tally, &known->tallies) {
        struct previous_tally *before = AT(&thread->tallied, tally - known->tallies.items);
        struct previous_tally after = {tally->calls, (int64_t)tally->self_ns};
        if (tally->running_since)
            after.self += MAX(now - tally->running_since, 0);
        add_calls(live, tally->name, (double)after.calls - (double)before->calls);
        live->names.items[tally->name].recent_self += (double)MAX(after.self - before->self, 0);
        live->names.items[tally->name].around_samples |= tally->around_samples;
        live->names.items[tally->name].is_estimate |= tally->is_estimate;
        *before = after;
    }
}

static void add_levels(struct live *live, const struct live_thread *thread,
                       const struct last_sample *before, size_t known)
{
    for (size_t name = 0; name < thread->samples.count; name++) {
        struct last_sample now = thread->samples.items[name];
        struct last_sample then = {.time = live->since};
        if (!now.time)
            continue;
        if (name < known && before[name].time)
            then = before[name];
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
    uint64_t calls;
    int result;

    for (size_t i = 0; i < known; i++)
        before[i] = thread->samples.items[i];
    while ((result = trace_next(thread->cursor, &event)) > 0) {
        count_until(live, thread, event.time);
        weighing_follow(&thread->weighing, live->trace, &event);
        if (event.type == TRACE_BEGIN) {
            begin(live, thread, event.name);
        } else if (event.type == TRACE_CALLS && thread->stack.count && PAYLOAD(&event, &calls)) {
            add_calls(live, innermost(thread)->name, (double)calls - 1);
        } else if (event.type == TRACE_END) {
            thread->stack.count--;
        } else if (event.type == TRACE_SAMPLE) {
            *AT(&thread->samples, event.name) = (struct last_sample){event.time, event.sample};
        }
    }
    add_levels(live, thread, before, known);
    free(before);
    return logged(result);
}

/* The first interval reaches back to the start of the trace, and the last ends with it. */
static void start_interval(struct live *live, int64_t now)
{
    const struct trace *trace = live->trace;
    bool is_first = !live->until;

    live->since = is_first ? now : live->until;
    live->running = 0;
    EACH (process, &trace->processes) {
        if (live_is_running(process))
            live->running++;
        if (is_first)
            live->since = MIN(live->since, process->start);
    }
    if (live->running || !trace->processes.count)
        live->until = now;
    else
        live->until = MAX(trace->end, live->since + 1);
}

int live_update(struct live *live)
{
    struct trace *trace = live->trace;
    int64_t now = (int64_t)clock_ns(CLOCK_REALTIME);
    int error = logged(trace_refresh(trace));

    start_interval(live, now);
    for (uint32_t i = 0; i < trace->names.count; i++) {
        struct live_name *name = AT(&live->names, i);
        *name = (struct live_name){.name = i,
                                   .calls = name->calls,
                                   .is_estimate = name->is_estimate,
                                   .around_samples = name->around_samples};
    }
    for (uint32_t i = 0; !error && i < trace->threads.count; i++) {
        struct live_thread *thread = AT(&live->threads, i);
        const struct trace_process *process = process_of_thread(trace, i);
        if (process->header.flags & (FILE_SUMMARY | FILE_THINNED)) {
            read_tallies(live, thread, &trace->threads.items[i],
                         live_is_running(process) ? now : 0);
            continue;
        }
        if (!thread->cursor)
            thread->cursor = must(trace_read_thread(trace, i, ALL_TYPES));
        error = catch_up(live, thread);
        /* The time of a region that is still open counts too. */
        if (!trace->threads.items[i].dropped && live_is_running(process))
            count_until(live, thread, now);
    }
    return error;
}

static int by_recent_time(const void *left, const void *right)
{
    const struct live_name *a = left, *b = right;

    if (a->recent_self != b->recent_self)
        return COMPARE(b->recent_self, a->recent_self);
    return COMPARE(b->calls, a->calls);
}

static size_t print_counters(const struct live *live, struct table_writer *writer, size_t rows)
{
    static const struct column columns[] = {
        {NULL, "now", COLUMN_NUMBER, false}, {.title = "counter"}, {0}};

    table_begin(writer, NULL, "Counters", columns);
    EACH (name, &live->names) {
        const struct trace_name *counter = &live->trace->names.items[name->name];
        if (!name->sampled || writer->rows == rows)
            continue;
        OWNED *level =
            amount_text(name->level, counter->unit, counter->flags & NAME_GAUGE ? "" : "/s");
        ROW(writer, WORDS(level), WORDS(counter->text));
    }
    table_end(writer);
    return writer->rows;
}

void live_print(const struct live *live, struct table_writer *writer, size_t rows)
{
    static const struct column columns[] = {{NULL, "self", COLUMN_PERCENT, false},
                                            {NULL, "calls/s", COLUMN_NUMBER, false},
                                            {NULL, "calls", COLUMN_NUMBER, false},
                                            {.title = "sampled"},
                                            {.title = "region"},
                                            {0}};
    double window = (double)MAX(live->until - live->since, 1);
    ARRAY(struct live_name) hot = {0};
    bool has_estimates = false;

    EACH (name, &live->names)
        has_estimates |= name->is_estimate;
    bool *partial = names_left_partial(live->trace, has_estimates);
    rows -= print_counters(live, writer, rows / 2);
    EACH (name, &live->names)
        if (name->calls > 0 && !partial[name->name])
            *PUSH(&hot) = *name;
    EACH (name, &hot)
        if (name->around_samples)
            name->recent_self = 0;
    SORT(&hot, by_recent_time);
    table_begin(writer, NULL, "Regions (100% is one thread)", columns);
    for (size_t i = 0; i < MIN(rows, hot.count); i++) {
        const struct live_name *name = &hot.items[i];
        ROW(writer, FIGURE(name->around_samples ? NAN : 100.0L * name->recent_self / window),
            FIGURE(1e9L * name->recent_calls / window), FIGURE(rint(name->calls)),
            WORDS(name->is_estimate ? "estimate" : NULL),
            WORDS(live->trace->names.items[name->name].text));
    }
    table_end(writer);
    free(hot.items);
    free(partial);
}

void live_free(struct live *live)
{
    EACH (thread, &live->threads) {
        trace_cursor_close(thread->cursor);
        free(thread->stack.items);
        free(thread->tallied.items);
        free(thread->samples.items);
    }
    free(live->threads.items);
    free(live->names.items);
    trace_close(live->trace);
}
