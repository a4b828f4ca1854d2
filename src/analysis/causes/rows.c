/* Divides each thread's cost among its regions by their excess, which is measured. In OpenMP's
 * regions and outside any, samples divide it further. A region that the program has named, or an
 * MPI call, stays one row, and its samples only tell its chief function. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/efficiency/placement.h"
#include "format/code.h"

/* Neighbours in the sorted list. */
struct group {
    const struct activity *first, *end;
};

struct amounts {
    double excess, critical;
};

struct making {
    const struct wait_graph *graph;
    char *const *functions;
    double least_cover; /* of the thread at hand; see whole_for */
};

static const char *text_of_function(const struct making *making, const struct activity *activity)
{
    return activity->function == NO_FUNCTION ? "" : making->functions[activity->function];
}

/* A region's own sum comes before its functions, and those before what is inlined in them. */
static int by_place(const void *left, const void *right, void *making)
{
    const struct activity *a = left, *b = right;

    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->region != b->region)
        return COMPARE(a->region, b->region);
    return strcmp(text_of_function(making, a), text_of_function(making, b));
}

/* Of those whose text starts with these whole names. */
static struct amounts sum_with_prefix(const struct making *making, struct group group,
                                      const char *prefix, size_t length)
{
    struct amounts sum = {0};

    for (const struct activity *activity = group.first; activity < group.end; activity++) {
        const char *text = text_of_function(making, activity);
        if (strncmp(text, prefix, length) != 0 || !strchr("\t ", text[length]))
            continue;
        sum.excess += (double)activity->excess;
        sum.critical += (double)activity->critical;
    }
    return sum;
}

/* The activities of the function that comes first in `samples`. */
static struct group next_function(const struct making *making, struct group samples,
                                  struct amounts *sum)
{
    const char *name = text_of_function(making, samples.first);
    size_t length = strcspn(name, "\t");
    struct group function = {samples.first, samples.first};

    for (; function.end < samples.end; function.end++) {
        const char *text = text_of_function(making, function.end);
        if (strcspn(text, "\t") != length || strncmp(text, name, length) != 0)
            break;
    }
    *sum = sum_with_prefix(making, function, name, length);
    sum->excess = fmax(sum->excess, 0);
    return function;
}

static double weight_in(struct amounts part, struct amounts whole)
{
    return whole.excess > 0 ? part.excess : part.critical;
}

static struct amounts amounts_of(const struct activity *activity)
{
    return (struct amounts){(double)activity->excess, (double)activity->critical};
}

/* The function, and after a tab the inlined ones that hold most of its weight. From malloc. */
static char *describe_function(const struct making *making, struct group function,
                               struct amounts sum)
{
    const struct activity *heaviest = function.first;

    for (const struct activity *other = function.first; other < function.end; other++)
        if (weight_in(amounts_of(other), sum) > weight_in(amounts_of(heaviest), sum))
            heaviest = other;
    const char *text = text_of_function(making, heaviest);
    size_t length = strcspn(text, "\t");
    while (text[length]) {
        const char *next = strstr(text + length + 1, INLINED_JOINT);
        size_t longer = next ? (size_t)(next - text) : strlen(text);
        if (weight_in(sum_with_prefix(making, function, text, longer), sum) <
            0.75 * weight_in(sum, sum))
            break;
        length = longer;
    }
    return text_of("%.*s", (int)length, text);
}

/* Takes `function`, which may be NULL. */
static void add_row(struct cause row, char *function)
{
    if (row.caused || row.critical) {
        SEND_TO(ROOT, row);
        send_text(ROOT, function ? function : "");
    }
    free(function);
}

static bool is_divided(const struct trace *trace, uint32_t region)
{
    return region == TRACE_NO_NAME || (trace->names.items[region].kind >= KIND_OMP &&
                                       trace->names.items[region].kind <= KIND_OMP_TASK);
}

/* That part of `amount`, as far as it is left. */
static int64_t take_part(int64_t *left, int64_t amount, double part, double whole)
{
    int64_t taken = part > 0 && whole > 0 ? MIN(ns_of((double)amount * part / whole), *left) : 0;

    *left -= taken;
    return taken;
}

/* Of what is left after so many parts have been taken. */
static struct cause without_rounding(struct cause left, int64_t parts)
{
    left.caused = left.caused > parts ? left.caused : 0;
    left.critical = left.critical > parts ? left.critical : 0;
    return left;
}

/* Samples that cover too little of a time have missed a sleep, and the rest is not theirs. */
static double whole_for(double sampled, double measured, double least_cover)
{
    return sampled < least_cover * measured ? measured : sampled;
}

/* Returns what it has left to the region as a whole. */
static struct cause add_functions(const struct making *making, struct cause region,
                                  struct amounts measured, struct group samples)
{
    struct amounts sampled = {0}, sum, chief_sum = {0};
    struct group chief = {0};

    for (struct group rest = samples; rest.first < rest.end;) {
        struct group function = next_function(making, rest, &sum);
        sampled = (struct amounts){sampled.excess + sum.excess, sampled.critical + sum.critical};
        if (weight_in(sum, measured) > weight_in(chief_sum, measured)) {
            chief = function;
            chief_sum = sum;
        }
        rest.first = function.end;
    }
    if (!is_divided(making->graph->trace, region.region)) {
        bool is_chief =
            chief.first && 4 * weight_in(chief_sum, measured) >= weight_in(measured, measured);
        add_row(region, is_chief ? describe_function(making, chief, chief_sum) : NULL);
        return (struct cause){0};
    }
    struct cause left = region;
    for (struct group rest = samples; rest.first < rest.end;) {
        struct group function = next_function(making, rest, &sum);
        struct cause row = region;
        row.is_function = true;
        row.caused = take_part(&left.caused, region.caused, sum.excess,
                               whole_for(sampled.excess, measured.excess, making->least_cover));
        row.critical =
            take_part(&left.critical, region.critical, sum.critical,
                      whole_for(sampled.critical, measured.critical, making->least_cover));
        add_row(row, describe_function(making, function, sum));
        rest.first = function.end;
    }
    return without_rounding(left, samples.end - samples.first);
}

/* Where no function is known, the region or the call that comes next tells the place. */
static void add_outside(struct cause outside, struct amounts measured, struct group all)
{
    struct cause left = outside;
    double excess = 0;
    int64_t rounding = 0;

    for (const struct activity *activity = all.first; activity < all.end; activity++)
        if (is_before_region(activity->region) && activity->excess > 0)
            excess += (double)activity->excess;
    excess = fmax(excess, measured.excess);
    for (const struct activity *activity = all.first; activity < all.end; activity++) {
        if (!is_before_region(activity->region))
            continue;
        struct cause row = outside;
        row.region = activity->region & ~BEFORE_REGION;
        row.is_before = true;
        row.caused = take_part(&left.caused, outside.caused, (double)activity->excess, excess);
        row.critical = take_part(&left.critical, outside.critical, (double)activity->critical,
                                 measured.critical);
        add_row(row, NULL);
        rounding++;
    }
    add_row(without_rounding(left, rounding), NULL);
}

static bool is_whole_region(const struct activity *activity)
{
    return activity->function == NO_FUNCTION && !is_before_region(activity->region);
}

static void add_thread(const struct making *making, uint32_t thread, struct group all)
{
    struct cause row = {making->graph->trace->threads.items[thread].process, thread, TRACE_NO_NAME,
                        .caused = making->graph->threads[thread].cost};
    double cost = (double)row.caused, excess = 0;

    for (const struct activity *activity = all.first; activity < all.end; activity++)
        if (is_whole_region(activity) && activity->excess > 0)
            excess += (double)activity->excess;
    if (!excess)
        add_row(row, NULL);
    for (const struct activity *first = all.first, *end; first < all.end; first = end) {
        for (end = first; end < all.end && end->region == first->region;)
            end++;
        if (!is_whole_region(first))
            continue;
        struct amounts measured = {fmax((double)first->excess, 0), (double)first->critical};
        row.region = first->region;
        row.caused = excess ? ns_of(cost * measured.excess / excess) : 0;
        row.critical = first->critical;
        struct cause left = add_functions(making, row, measured, (struct group){first + 1, end});
        if (left.region == TRACE_NO_NAME)
            add_outside(left, measured, all);
        else
            add_row(left, NULL);
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    int order = COMPARE(b->caused, a->caused);

    order = order ? order : COMPARE(b->critical, a->critical);
    order = order ? order : COMPARE(a->process, b->process);
    order = order ? order : COMPARE(a->thread, b->thread);
    order = order ? order : COMPARE(a->region, b->region);
    order = order ? order : COMPARE(a->is_before, b->is_before);
    return order ? order : strcmp(a->function ? a->function : "", b->function ? b->function : "");
}

/* Returns NULL for an empty text. */
static const char *keep_text(struct causes *causes, const char *text, size_t length)
{
    OWNED *part = text_of("%.*s", (int)length, text);
    uint32_t number = number_of_text(&causes->texts, part);

    return length ? causes->texts.texts.items[number] : NULL;
}

static void collect(struct causes *causes)
{
    struct cause row;

    for (struct packets received = partitions_exchange(NULL); TAKE(&received, &row);) {
        const char *text = take_text(&received), *tab = strchrnul(text, '\t');
        row.function = keep_text(causes, text, tab - text);
        row.inlined = *tab ? keep_text(causes, tab + 1, strlen(tab + 1)) : NULL;
        *PUSH(&causes->rows) = row;
    }
    SORT(&causes->rows, worst_first);
}

static void add_unexplained(const struct wait_graph *graph)
{
    for (size_t i = 0; i < graph->unexplained.capacity; i++) {
        const struct tare_map_entry *entry = &graph->unexplained.entries[i];
        if (!entry->used)
            continue;
        const uint64_t *critical = tare_map_find(&graph->unexplained_critical, entry->a, entry->b);
        add_row((struct cause){entry->a, ANY_THREAD, entry->b, .caused = (int64_t)entry->value,
                               .critical = critical ? (int64_t)*critical : 0},
                NULL);
    }
}

/* A thread has no samples while it waits for a processor either, but it is then in its function. */
static double least_cover(const struct thread_placement *placement)
{
    double running = placement->ran / (placement->ran + placement->ready);

    return isnan(running) ? 0.5 : 0.5 * running;
}

void rows_make(struct causes *causes, const struct wait_graph *graph, struct activities *activities)
{
    struct making making = {graph, activities->functions.texts.items, 0};
    struct thread_placement *placements = placements_of_trace(graph->trace);
    size_t count = activities->list.count;
    const struct activity *list = PUSH(&activities->list) - count;
    struct group group = {list, list};

    qsort_r(activities->list.items, count, sizeof *list, by_place, &making);
    EACH_THREAD_IN_PARTITION (thread, graph->trace) {
        for (group.first = group.end; group.end < list + count && group.end->thread == thread;)
            group.end++;
        making.least_cover = least_cover(&placements[thread]);
        add_thread(&making, thread, group);
    }
    add_unexplained(graph);
    free(placements);
    collect(causes);
}
