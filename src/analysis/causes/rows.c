/* Divides each thread's cost among its regions by their excess, which is measured. In OpenMP's
 * regions and outside any, samples divide it further. A region that the program has named, or an
 * MPI call, stays one row, and its samples only tell its hottest function. */
#include <sys/param.h>

#include "analysis/causes/graph.h"
#include "analysis/efficiency/placement.h"
#include "format/code.h"

/* Fractions of a weight; see weight_in. */
#define HOTTEST_FRACTION                                                                           \
    0.25 /* of its region's, that a function needs to be named as the hottest */
#define INLINED_FRACTION 0.75 /* of its function's, that an inlined one needs to be named */

/* Neighbours in the sorted list of activities. */
struct activity_range {
    const struct activity *first, *end;
};

struct amounts {
    double excess, critical;
};

struct row_context {
    const struct wait_graph *graph;
    char *const *functions; /* their texts, by number */
    double least_sampled;   /* of the thread at hand; see whole_for */
};

static const char *text_of_function(const struct row_context *context,
                                    const struct activity *activity)
{
    return activity->function == NO_FUNCTION ? "" : context->functions[activity->function];
}

/* A region's own sum comes before its functions, and those before what is inlined in them. */
static int by_place(const void *left, const void *right, void *context)
{
    const struct activity *a = left, *b = right;

    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->region != b->region)
        return COMPARE(a->region, b->region);
    return strcmp(text_of_function(context, a), text_of_function(context, b));
}

/* Of those whose text starts with these whole names. */
static struct amounts sum_with_prefix(const struct row_context *context,
                                      struct activity_range range, const char *prefix,
                                      size_t length)
{
    struct amounts sum = {0};

    for (const struct activity *activity = range.first; activity < range.end; activity++) {
        const char *text = text_of_function(context, activity);
        if (strncmp(text, prefix, length) != 0 || !strchr("\t ", text[length]))
            continue;
        sum.excess += (double)activity->excess;
        sum.critical += (double)activity->critical;
    }
    return sum;
}

/* The activities of the function that comes first in `samples`. */
static struct activity_range next_function(const struct row_context *context,
                                           struct activity_range samples, struct amounts *sum)
{
    const char *name = text_of_function(context, samples.first);
    size_t length = strcspn(name, "\t");
    struct activity_range function = {samples.first, samples.first};

    for (; function.end < samples.end; function.end++) {
        const char *text = text_of_function(context, function.end);
        if (strcspn(text, "\t") != length || strncmp(text, name, length) != 0)
            break;
    }
    *sum = sum_with_prefix(context, function, name, length);
    sum->excess = fmax(sum->excess, 0);
    return function;
}

/* The parts of a whole are compared by their excess, or if it has none, by their critical time. */
static double weight_in(struct amounts part, struct amounts whole)
{
    return whole.excess > 0 ? part.excess : part.critical;
}

static struct amounts amounts_of(const struct activity *activity)
{
    return (struct amounts){(double)activity->excess, (double)activity->critical};
}

/* The function, and after a tab the inlined ones that have most of its weight. From malloc. */
static char *describe_function(const struct row_context *context, struct activity_range function,
                               struct amounts sum)
{
    const struct activity *heaviest = function.first;

    for (const struct activity *other = function.first; other < function.end; other++)
        if (weight_in(amounts_of(other), sum) > weight_in(amounts_of(heaviest), sum))
            heaviest = other;
    const char *text = text_of_function(context, heaviest);
    size_t length = strcspn(text, "\t");
    while (text[length]) {
        const char *next = strstr(text + length + 1, INLINED_JOINT);
        size_t longer = next ? (size_t)(next - text) : strlen(text);
        if (weight_in(sum_with_prefix(context, function, text, longer), sum) <
            INLINED_FRACTION * weight_in(sum, sum))
            break;
        length = longer;
    }
    return text_of("%.*s", (int)length, text);
}

/* Sends it to the root unless it is empty. Frees `function`, which may be NULL. */
static void add_row(struct cause row, char *function)
{
    if (row.caused || row.critical) {
        SEND_TO(ROOT, row);
        send_text(ROOT, function ? function : "");
    }
    free(function);
}

/* Whether its functions get rows of their own. */
static bool is_divided(const struct trace *trace, uint32_t region)
{
    return region == TRACE_NO_NAME || (trace->names.items[region].kind >= KIND_OMP &&
                                       trace->names.items[region].kind <= KIND_OMP_TASK);
}

/* Takes part / whole of `amount` from `*left`, as far as that reaches, and returns it. */
static int64_t take_part(int64_t *left, int64_t amount, double part, double whole)
{
    if (!(part > 0 && whole > 0))
        return 0;
    int64_t taken = MIN(ns_of((double)amount * part / whole), *left);

    *left -= taken;
    return taken;
}

/* Each part that was taken may have left 1 ns by rounding, which deserves no row. */
static struct cause without_rounding(struct cause left, int64_t parts)
{
    if (left.caused <= parts)
        left.caused = 0;
    if (left.critical <= parts)
        left.critical = 0;
    return left;
}

/* The time of which each sampled function gets its part. Samples that cover less than this fraction
 * of the measured time have missed a sleep, which must not be divided among the functions. */
static double whole_for(double sampled, double measured, double least_sampled)
{
    return sampled < least_sampled * measured ? measured : sampled;
}

/* Returns what it has left to the region as a whole. */
static struct cause add_functions(const struct row_context *context, struct cause region,
                                  struct amounts measured, struct activity_range samples)
{
    struct amounts sampled = {0}, sum, hottest_sum = {0};
    struct activity_range hottest = {0};

    for (struct activity_range rest = samples; rest.first < rest.end;) {
        struct activity_range function = next_function(context, rest, &sum);
        sampled = (struct amounts){sampled.excess + sum.excess, sampled.critical + sum.critical};
        if (weight_in(sum, measured) > weight_in(hottest_sum, measured)) {
            hottest = function;
            hottest_sum = sum;
        }
        rest.first = function.end;
    }
    if (!is_divided(context->graph->trace, region.region)) {
        bool is_hottest = hottest.first && weight_in(hottest_sum, measured) >=
                                               HOTTEST_FRACTION * weight_in(measured, measured);
        add_row(region, is_hottest ? describe_function(context, hottest, hottest_sum) : NULL);
        return (struct cause){0};
    }
    struct cause left = region;
    for (struct activity_range rest = samples; rest.first < rest.end;) {
        struct activity_range function = next_function(context, rest, &sum);
        struct cause row = region;
        row.is_function = true;
        row.caused = take_part(&left.caused, region.caused, sum.excess,
                               whole_for(sampled.excess, measured.excess, context->least_sampled));
        row.critical =
            take_part(&left.critical, region.critical, sum.critical,
                      whole_for(sampled.critical, measured.critical, context->least_sampled));
        add_row(row, describe_function(context, function, sum));
        rest.first = function.end;
    }
    return without_rounding(left, samples.end - samples.first);
}

/* Where no function is known, the region or the call that comes next tells the place. */
static void add_outside(struct cause outside, struct amounts measured, struct activity_range all)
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

static void add_thread(const struct row_context *context, uint32_t thread,
                       struct activity_range all)
{
    struct cause row = {.process = context->graph->trace->threads.items[thread].process,
                        .thread = thread,
                        .region = TRACE_NO_NAME,
                        .caused = context->graph->threads[thread].cost};
    double cost = (double)row.caused;
    double excess = 0;

    for (const struct activity *activity = all.first; activity < all.end; activity++)
        if (is_whole_region(activity) && activity->excess > 0)
            excess += (double)activity->excess;
    if (!excess)
        add_row(row, NULL);
    for (const struct activity *first = all.first, *end; first < all.end; first = end) {
        end = first;
        while (end < all.end && end->region == first->region)
            end++;
        if (!is_whole_region(first))
            continue;
        struct amounts measured = {fmax((double)first->excess, 0), (double)first->critical};
        row.region = first->region;
        row.caused = excess ? ns_of(cost * measured.excess / excess) : 0;
        row.critical = first->critical;
        struct cause left =
            add_functions(context, row, measured, (struct activity_range){first + 1, end});
        if (left.region == TRACE_NO_NAME)
            add_outside(left, measured, all);
        else
            add_row(left, NULL);
    }
}

static int worst_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;

    if (a->caused != b->caused)
        return COMPARE(b->caused, a->caused);
    if (a->critical != b->critical)
        return COMPARE(b->critical, a->critical);
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->region != b->region)
        return COMPARE(a->region, b->region);
    if (a->is_before != b->is_before)
        return COMPARE(a->is_before, b->is_before);
    return strcmp(a->function ? a->function : "", b->function ? b->function : "");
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
        const char *text = take_text(&received);
        const char *tab = strchrnul(text, '\t');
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
        add_row((struct cause){.process = entry->a,
                               .thread = ANY_THREAD,
                               .region = entry->b,
                               .caused = (int64_t)entry->value,
                               .critical = critical ? (int64_t)*critical : 0},
                NULL);
    }
}

/* Half of the time, or less for a thread that has often waited for a processor: it has no samples
 * then either, though it is still in its function. */
static double least_sampled(const struct thread_placement *placement)
{
    double running = placement->ran / (placement->ran + placement->ready);

    return isnan(running) ? 0.5 : 0.5 * running;
}

void rows_make(struct causes *causes, const struct wait_graph *graph, struct activities *activities)
{
    struct row_context context = {.graph = graph, .functions = activities->functions.texts.items};
    struct thread_placement *placements = placements_of_trace(graph->trace);
    size_t count = activities->list.count;

    GROW(&activities->list, 1); /* so that `items` is not NULL */
    const struct activity *list = activities->list.items;
    struct activity_range range = {list, list};
    qsort_r(activities->list.items, count, sizeof *list, by_place, &context);
    EACH_THREAD_IN_PARTITION (thread, graph->trace) {
        range.first = range.end;
        while (range.end < list + count && range.end->thread == thread)
            range.end++;
        context.least_sampled = least_sampled(&placements[thread]);
        add_thread(&context, thread, range);
    }
    add_unexplained(graph);
    free(placements);
    collect(causes);
}
