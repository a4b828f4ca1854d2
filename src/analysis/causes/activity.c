/* Reads each thread's regions and samples beside the times that are charged. What a waiter did
 * while its partner fell behind is taken off the partner's sums, so work that both did cancels.
 * That is done over the whole run, since one wait has few samples or none. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/store_sort.h"
#include "format/code.h"
#include "format/reader/inline.h"

enum purpose {
    FOR_CHARGE,     /* the thread's own work */
    FOR_COMPARISON, /* with that of a partner */
    FOR_CRITICAL_PATH
};

/* From this time on, the thread's work counts for more or for less. */
struct change {
    int64_t time;
    uint64_t rate; /* the sum wraps */
    uint32_t thread;
    enum purpose purpose;
};

struct walk {
    struct activities *activities;
    struct wait_graph *graph;
    const struct code_samples *samples;
    ARRAY(uint32_t) functions; /* by place, plus 1 */
    struct store *changes;     /* one row, for one thread at a time */

    uint32_t thread;
    uint64_t change_count, next_change;
    uint32_t next_wait;
    bool is_waiting;
    int64_t now, due;           /* `due` is the next change, or the next begin or end of a wait */
    ARRAY(struct change) rates; /* that hold now */
    struct sample_cursor cursor;
    ARRAY(uint32_t) open; /* regions, by depth + 1 */
    uint32_t region;
    struct trace_event outermost; /* a begin that is held until its call site is known */
    bool is_held;

    int64_t *unsettled; /* the time since the latest change, by slot_of */
    ARRAY(uint32_t) unsettled_regions;
};

HOT size_t slot_of(uint32_t region)
{
    if (region == TRACE_NO_NAME)
        return 0;
    return 1 + 2 * (size_t)(region & ~BEFORE_REGION) + (region >= BEFORE_REGION);
}

static void add_activity(struct activities *activities, struct activity more)
{
    uint64_t *number =
        map_at(&activities->numbers, more.thread, (uint64_t)more.region << 32 | more.function);

    if (!*number) {
        *PUSH(&activities->list) = (struct activity){more.thread, more.region, more.function, 0, 0};
        *number = activities->list.count;
    }
    struct activity *sum = &activities->list.items[*number - 1];
    sum->excess += (uint64_t)more.excess;
    sum->critical += (uint64_t)more.critical;
}

static void count_time(struct walk *walk, uint32_t region, uint32_t function, int64_t ns)
{
    EACH (rate, &walk->rates) {
        struct activity more = {rate->thread, region, function, 0, 0};
        int64_t cost = cost_at_rate(rate->rate, ns);
        if (rate->purpose == FOR_CRITICAL_PATH)
            more.critical = cost;
        else
            more.excess = rate->purpose == FOR_CHARGE ? cost : -cost;
        add_activity(walk->activities, more);
    }
}

/* Two threads may run different clones of one function, such as f.isra.0 and f.constprop.1. */
static int length_without_clone(const char *function)
{
    static const char *const suffixes[] = {" [clone .", ".isra.", ".constprop.", ".part.", ".cold"};
    size_t length = strlen(function);

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(function, suffixes[i]);
        length = suffix ? MIN(length, (size_t)(suffix - function)) : length;
    }
    return (int)length;
}

static uint32_t function_of(struct walk *walk, uint32_t place)
{
    uint32_t *function = AT(&walk->functions, place);

    if (!*function) {
        OWNED *fields = text_of("%s", walk->samples->places.texts.items[place]);
        struct code_place split = code_place_split(fields);
        const char *symbol = split.function ? split.function : "";
        OWNED *text = text_of("%.*s%s%s", length_without_clone(symbol), symbol,
                              split.inlined ? "\t" : "", split.inlined ? split.inlined : "");
        *function = number_of_text(&walk->activities->functions, text) + 1;
    }
    return *function - 1;
}

static void take_samples(struct walk *walk, int64_t until)
{
    struct trace_clock clock =
        walk->graph->clocks->by_process[walk->graph->trace->threads.items[walk->thread].process];
    int64_t stored = clock.count ? trace_stored_time(clock, until) : until;

    for (const struct code_sample *sample; (sample = sample_before(&walk->cursor, stored));)
        if (!walk->is_waiting)
            count_time(walk, is_before_region(walk->region) ? TRACE_NO_NAME : walk->region,
                       function_of(walk, sample->place), sample->ns);
}

/* Nothing changes before `until`. */
HOT void pass_time(struct walk *walk, int64_t until)
{
    if (until <= walk->now)
        return;
    if (samples_are_left(&walk->cursor))
        take_samples(walk, until);
    if (walk->rates.count && !walk->is_waiting) {
        int64_t *unsettled = &walk->unsettled[slot_of(walk->region)];
        if (!*unsettled)
            *APPEND(&walk->unsettled_regions) = walk->region;
        *unsettled += until - walk->now;
    }
    walk->now = until;
}

static void settle(struct walk *walk)
{
    int64_t outside = 0;

    EACH (region, &walk->unsettled_regions) {
        int64_t *ns = &walk->unsettled[slot_of(*region)];
        count_time(walk, *region, NO_FUNCTION, *ns);
        outside += is_before_region(*region) ? *ns : 0;
        *ns = 0;
    }
    walk->unsettled_regions.count = 0;
    if (outside)
        count_time(walk, TRACE_NO_NAME, NO_FUNCTION, outside);
}

static void change_rate(struct walk *walk, struct change change)
{
    settle(walk);
    EACH (rate, &walk->rates) {
        if (rate->thread != change.thread || rate->purpose != change.purpose)
            continue;
        if (!(rate->rate += change.rate))
            *rate = walk->rates.items[--walk->rates.count];
        return;
    }
    *PUSH(&walk->rates) = change;
}

/* Does what is due, and finds what comes next. */
static void take_changes(struct walk *walk)
{
    uint32_t row = own_row(walk->thread);

    walk->due = INT64_MAX;
    walk->is_waiting = false;
    for (; walk->next_wait < walk->graph->rows[row].count; walk->next_wait++) {
        const struct wait *wait = wait_at(walk->graph, row, walk->next_wait);
        if (wait->until > walk->now) {
            walk->is_waiting = wait->begin <= walk->now;
            walk->due = walk->is_waiting ? wait->until : wait->begin;
            break;
        }
    }
    for (; walk->next_change < walk->change_count; walk->next_change++) {
        struct change change =
            *(const struct change *)store_read(walk->changes, 0, walk->next_change);
        if (change.time > walk->now) {
            walk->due = MIN(walk->due, change.time);
            break;
        }
        change_rate(walk, change);
    }
}

static void take_changes_until(struct walk *walk, int64_t time)
{
    while (walk->due <= time) {
        pass_time(walk, walk->due);
        take_changes(walk);
    }
}

HOT void change_region(struct walk *walk, int64_t time, uint32_t region)
{
    if (walk->due <= time)
        take_changes_until(walk, time);
    pass_time(walk, time);
    walk->region = region;
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct walk *walk = context;

    if (walk->is_held) {
        walk->is_held = false;
        walk->region =
            BEFORE_REGION | (event->type == TRACE_CALLER ? event->name : walk->outermost.name);
        change_region(walk, walk->outermost.time, walk->outermost.name);
    }
    if (event->type == TRACE_END)
        change_region(walk, event->time, *AT(&walk->open, event->depth));
    if (event->type != TRACE_BEGIN)
        return;
    *AT(&walk->open, event->depth + 1) = event->name;
    walk->is_held = !event->depth;
    if (walk->is_held)
        walk->outermost = *event;
    else
        change_region(walk, event->time, event->name);
}

static void add_changes(struct walk *walk, struct charge charge, uint32_t thread,
                        enum purpose purpose)
{
    if (!charge.rate || charge.from >= charge.until)
        return;
    *(struct change *)store_write(walk->changes, 0, walk->change_count++) =
        (struct change){charge.from, charge.rate, thread, purpose};
    *(struct change *)store_write(walk->changes, 0, walk->change_count++) =
        (struct change){charge.until, -charge.rate, thread, purpose};
}

static int list_changes(struct walk *walk)
{
    const struct wait_graph *graph = walk->graph;
    uint32_t thread = walk->thread;

    walk->change_count = 0;
    for (uint32_t i = 0; i < graph->rows[own_row(thread)].count; i++) {
        const struct wait *wait = wait_at(graph, own_row(thread), i);
        add_changes(walk, (struct charge){wait->from, wait->begin, work_rate(wait)}, wait->partner,
                    FOR_COMPARISON);
    }
    for (uint64_t i = graph->threads[thread].charges; i-- > 0;) {
        struct charge charge = *(const struct charge *)store_read(graph->charges, thread, i);
        if (charge.rate)
            add_changes(walk, charge, thread, FOR_CHARGE);
        else
            add_changes(walk, (struct charge){charge.from, charge.until, RATE_ONE}, thread,
                        FOR_CRITICAL_PATH);
    }
    return store_sort(walk->changes, 0, walk->change_count);
}

static int read_thread(struct walk *walk, uint32_t thread)
{
    struct wait_graph *graph = walk->graph;

    walk->thread = thread;
    int error = list_changes(walk);
    if (error || !walk->change_count)
        return error;
    walk->next_change = walk->next_wait = 0;
    walk->now = walk->due = -(INT64_C(1) << 62);
    walk->cursor = (struct sample_cursor){walk->samples, thread, 0};
    walk->region = *AT(&walk->open, 0) = TRACE_NO_NAME;

    struct trace_cursor *cursor = must(trace_read_thread(
        graph->trace, thread, REGION_TYPES | MESSAGE_TYPES | TRACE_TYPE(TRACE_CALLER)));
    trace_cursor_correct(cursor,
                         graph->clocks->by_process[graph->trace->threads.items[thread].process]);
    error = logged(trace_visit(cursor, UINT64_MAX, visit, walk));
    trace_cursor_close(cursor);
    take_changes_until(walk, INT64_MAX - 1);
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
    struct walk walk = {&found, graph, samples,
                        .changes = store_open(sizeof(struct change), 1, NULL),
                        .unsettled = NEW(int64_t, 2 * graph->trace->names.count + 1)};
    int error = 0;

    EACH_THREAD_IN_PARTITION (thread, graph->trace)
        error = error ? error : read_thread(&walk, thread);
    error = send_to_owners(activities, &found, graph, error ? error : store_error(walk.changes));
    activities_free(&found);
    store_close(walk.changes);
    free(walk.functions.items);
    free(walk.rates.items);
    free(walk.open.items);
    free(walk.unsettled);
    free(walk.unsettled_regions.items);
    return error;
}

void activities_free(struct activities *activities)
{
    free(activities->list.items);
    tare_map_free(&activities->numbers);
    tare_names_free(&activities->functions);
}
