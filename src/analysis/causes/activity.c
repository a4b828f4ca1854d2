/* Reads each thread's regions and samples beside the times that are charged. What a waiter did
 * while its partner fell behind is taken off the partner's sums, so work that both did cancels.
 * That is done over the whole run, since one wait has few samples or none. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/store_sort.h"
#include "format/code.h"
#include "format/reader/inline.h"

/* Not INT64_MIN, so that a later time less this one does not overflow. */
#define BEFORE_ALL_TIMES (-(INT64_C(1) << 62))

enum charge_purpose {
    FOR_CHARGE,     /* the thread's own work */
    FOR_COMPARISON, /* with that of a partner */
    FOR_CRITICAL_PATH
};

/* From this time on, the replayed thread's work counts for more or for less in the sums of
 * `thread`. */
struct rate_change {
    int64_t time;
    uint64_t rate; /* the sum wraps */
    uint32_t thread;
    enum charge_purpose purpose;
};

/* The sum of the changes so far for one thread and purpose. */
struct current_rate {
    uint64_t rate;
    uint32_t thread;
    enum charge_purpose purpose;
};

/* Goes through one thread's events, waits, samples and changes of rate side by side. */
struct thread_replay {
    struct activities *activities;
    struct wait_graph *graph;
    const struct code_samples *samples;
    ARRAY(uint32_t) functions; /* by place, plus 1 */
    struct store *changes;     /* one row, for one thread at a time */

    uint32_t thread;
    uint64_t change_count, next_change;
    uint32_t next_wait;
    bool is_waiting;
    int64_t now, due; /* `due` is the next change, or the next begin or end of a wait */
    ARRAY(struct current_rate) rates; /* those that are not 0 */
    struct sample_cursor cursor;
    ARRAY(uint32_t) open; /* regions, by depth + 1 */
    uint32_t region;
    struct trace_event outermost; /* a begin, delayed until the next event tells its call site */
    bool is_delayed;

    int64_t *uncounted; /* the ns since the latest change of a rate, by region_index */
    ARRAY(uint32_t) uncounted_regions;
};

/* Index 0 is for no region. Each name then has two: for the time in it, and for that before it. */
HOT size_t region_index(uint32_t region)
{
    if (region == TRACE_NO_NAME)
        return 0;
    size_t inside = 1 + 2 * (size_t)(region & ~BEFORE_REGION);

    return region & BEFORE_REGION ? inside + 1 : inside;
}

static void add_activity(struct activities *activities, struct activity more)
{
    size_t index = map_index(&activities->numbers, more.thread,
                             (uint64_t)more.region << 32 | more.function, activities->list.count);

    if (index == activities->list.count)
        *PUSH(&activities->list) = (struct activity){
            .thread = more.thread, .region = more.region, .function = more.function};
    struct activity *sum = &activities->list.items[index];
    sum->excess += (uint64_t)more.excess;
    sum->critical += (uint64_t)more.critical;
}

static void count_time(struct thread_replay *replay, uint32_t region, uint32_t function, int64_t ns)
{
    EACH (rate, &replay->rates) {
        struct activity more = {.thread = rate->thread, .region = region, .function = function};
        int64_t cost = cost_at_rate(rate->rate, ns);
        if (rate->purpose == FOR_CRITICAL_PATH)
            more.critical = cost;
        else if (rate->purpose == FOR_CHARGE)
            more.excess = cost;
        else
            more.excess = -cost;
        add_activity(replay->activities, more);
    }
}

/* Two threads may run different clones of one function, such as f.isra.0 and f.constprop.1. */
static int length_without_clone(const char *function)
{
    static const char *const suffixes[] = {" [clone .", ".isra.", ".constprop.", ".part.", ".cold"};
    size_t length = strlen(function);

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(function, suffixes[i]);
        if (suffix)
            length = MIN(length, (size_t)(suffix - function));
    }
    return (int)length;
}

static uint32_t function_of(struct thread_replay *replay, uint32_t place)
{
    uint32_t *function = AT(&replay->functions, place);

    if (!*function) {
        OWNED *fields = text_of("%s", replay->samples->places.texts.items[place]);
        struct code_place split = code_place_split(fields);
        const char *symbol = split.function ? split.function : "";
        OWNED *text = text_of("%.*s%s%s", length_without_clone(symbol), symbol,
                              split.inlined ? "\t" : "", split.inlined ? split.inlined : "");
        *function = number_of_text(&replay->activities->functions, text) + 1;
    }
    return *function - 1;
}

static void take_samples(struct thread_replay *replay, int64_t until)
{
    struct trace_clock clock =
        replay->graph->clocks
            ->by_process[replay->graph->trace->threads.items[replay->thread].process];
    int64_t stored = clock.count ? trace_stored_time(clock, until) : until;

    for (const struct code_sample *sample; (sample = sample_before(&replay->cursor, stored));)
        if (!replay->is_waiting)
            count_time(replay, is_before_region(replay->region) ? TRACE_NO_NAME : replay->region,
                       function_of(replay, sample->place), sample->ns);
}

/* Nothing changes before `until`. */
HOT void pass_time(struct thread_replay *replay, int64_t until)
{
    if (until <= replay->now)
        return;
    if (samples_are_left(&replay->cursor))
        take_samples(replay, until);
    if (replay->rates.count && !replay->is_waiting) {
        int64_t *uncounted = &replay->uncounted[region_index(replay->region)];
        if (!*uncounted)
            *APPEND(&replay->uncounted_regions) = replay->region;
        *uncounted += until - replay->now;
    }
    replay->now = until;
}

static void count_uncounted(struct thread_replay *replay)
{
    int64_t outside = 0;

    EACH (region, &replay->uncounted_regions) {
        int64_t *ns = &replay->uncounted[region_index(*region)];
        count_time(replay, *region, NO_FUNCTION, *ns);
        if (is_before_region(*region))
            outside += *ns;
        *ns = 0;
    }
    replay->uncounted_regions.count = 0;
    if (outside)
        count_time(replay, TRACE_NO_NAME, NO_FUNCTION, outside);
}

static void change_rate(struct thread_replay *replay, struct rate_change change)
{
    count_uncounted(replay);
    EACH (rate, &replay->rates) {
        if (rate->thread != change.thread || rate->purpose != change.purpose)
            continue;
        rate->rate += change.rate;
        if (!rate->rate)
            *rate = replay->rates.items[--replay->rates.count];
        return;
    }
    *PUSH(&replay->rates) = (struct current_rate){
        .rate = change.rate, .thread = change.thread, .purpose = change.purpose};
}

/* Does what is due, and finds what comes next. */
static void take_changes(struct thread_replay *replay)
{
    uint32_t row = own_row(replay->thread);

    replay->due = INT64_MAX;
    replay->is_waiting = false;
    for (; replay->next_wait < replay->graph->rows[row].count; replay->next_wait++) {
        const struct thread_wait *wait = wait_at(replay->graph, row, replay->next_wait);
        if (wait->until > replay->now) {
            replay->is_waiting = wait->begin <= replay->now;
            replay->due = replay->is_waiting ? wait->until : wait->begin;
            break;
        }
    }
    for (; replay->next_change < replay->change_count; replay->next_change++) {
        struct rate_change change =
            *(const struct rate_change *)store_read(replay->changes, 0, replay->next_change);
        if (change.time > replay->now) {
            replay->due = MIN(replay->due, change.time);
            break;
        }
        change_rate(replay, change);
    }
}

static void take_changes_until(struct thread_replay *replay, int64_t time)
{
    while (replay->due <= time) {
        pass_time(replay, replay->due);
        take_changes(replay);
    }
}

HOT void change_region(struct thread_replay *replay, int64_t time, uint32_t region)
{
    if (replay->due <= time)
        take_changes_until(replay, time);
    pass_time(replay, time);
    replay->region = region;
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct thread_replay *replay = context;

    if (replay->is_delayed) {
        /* The time since the last region is only counted now, when it is known what it led to. */
        replay->is_delayed = false;
        replay->region =
            BEFORE_REGION | (event->type == TRACE_CALLER ? event->name : replay->outermost.name);
        change_region(replay, replay->outermost.time, replay->outermost.name);
    }
    if (event->type == TRACE_END)
        change_region(replay, event->time, *AT(&replay->open, event->depth));
    if (event->type != TRACE_BEGIN)
        return;
    *AT(&replay->open, event->depth + 1) = event->name;
    replay->is_delayed = !event->depth;
    if (replay->is_delayed)
        replay->outermost = *event;
    else
        change_region(replay, event->time, event->name);
}

static void add_changes(struct thread_replay *replay, struct charge charge, uint32_t thread,
                        enum charge_purpose purpose)
{
    if (!charge.rate || charge.from >= charge.until)
        return;
    *(struct rate_change *)store_write(replay->changes, 0, replay->change_count++) =
        (struct rate_change){
            .time = charge.from, .rate = charge.rate, .thread = thread, .purpose = purpose};
    *(struct rate_change *)store_write(replay->changes, 0, replay->change_count++) =
        (struct rate_change){
            .time = charge.until, .rate = -charge.rate, .thread = thread, .purpose = purpose};
}

static int list_changes(struct thread_replay *replay)
{
    const struct wait_graph *graph = replay->graph;
    uint32_t thread = replay->thread;

    replay->change_count = 0;
    for (uint32_t i = 0; i < graph->rows[own_row(thread)].count; i++) {
        const struct thread_wait *wait = wait_at(graph, own_row(thread), i);
        add_changes(
            replay,
            (struct charge){.from = wait->from, .until = wait->begin, .rate = work_rate(wait)},
            wait->partner, FOR_COMPARISON);
    }
    for (uint64_t i = graph->threads[thread].charges; i-- > 0;) {
        struct charge charge = *(const struct charge *)store_read(graph->charges, thread, i);
        if (charge.rate != ON_CRITICAL_PATH)
            add_changes(replay, charge, thread, FOR_CHARGE);
        else
            add_changes(
                replay,
                (struct charge){.from = charge.from, .until = charge.until, .rate = RATE_ONE},
                thread, FOR_CRITICAL_PATH);
    }
    return store_sort(replay->changes, 0, replay->change_count);
}

static int read_thread(struct thread_replay *replay, uint32_t thread)
{
    struct wait_graph *graph = replay->graph;

    replay->thread = thread;
    int error = list_changes(replay);
    if (error || !replay->change_count)
        return error;
    replay->next_change = 0;
    replay->next_wait = 0;
    replay->now = BEFORE_ALL_TIMES;
    replay->due = BEFORE_ALL_TIMES;
    replay->cursor =
        (struct sample_cursor){.samples = replay->samples, .thread = thread, .taken = 0};
    replay->region = TRACE_NO_NAME;
    *AT(&replay->open, 0) = TRACE_NO_NAME;

    struct trace_cursor *cursor = must(trace_read_thread(
        graph->trace, thread, REGION_TYPES | MESSAGE_TYPES | TRACE_TYPE(TRACE_CALLER)));
    trace_cursor_correct(cursor,
                         graph->clocks->by_process[graph->trace->threads.items[thread].process]);
    error = logged(trace_visit(cursor, UINT64_MAX, visit, replay));
    trace_cursor_close(cursor);
    take_changes_until(replay, INT64_MAX - 1);
    return error;
}

static int send_to_owners(struct activities *own, const struct activities *found,
                          const struct wait_graph *graph, int error)
{
    struct progress_of_partitions progress = {.error = error};
    struct activity more;

    EACH (activity, &found->list) {
        uint32_t partition = partition_of(graph, activity->thread);
        SEND_TO(partition, *activity);
        if (activity->function != NO_FUNCTION)
            send_text(partition, found->functions.texts.items[activity->function]);
    }
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &more);) {
        if (more.function != NO_FUNCTION)
            more.function = number_of_text(&own->functions, take_text(&received));
        add_activity(own, more);
    }
    return progress.error;
}

int activities_read(struct activities *activities, struct wait_graph *graph,
                    const struct code_samples *samples)
{
    struct activities found = {0};
    struct thread_replay replay = {.activities = &found,
                                   .graph = graph,
                                   .samples = samples,
                                   .changes = store_open(sizeof(struct rate_change), 1, NULL),
                                   .uncounted = NEW(int64_t, 2 * graph->trace->names.count + 1)};
    int error = 0;

    EACH_THREAD_IN_PARTITION (thread, graph->trace)
        if (!error)
            error = read_thread(&replay, thread);
    if (!error)
        error = store_error(replay.changes);
    error = send_to_owners(activities, &found, graph, error);
    activities_free(&found);
    store_close(replay.changes);
    free(replay.functions.items);
    free(replay.rates.items);
    free(replay.open.items);
    free(replay.uncounted);
    free(replay.uncounted_regions.items);
    return error;
}

void activities_free(struct activities *activities)
{
    free(activities->list.items);
    tare_map_free(&activities->numbers);
    tare_names_free(&activities->functions);
}
