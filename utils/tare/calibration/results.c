#include "results.h"

#include <assert.h>

#include "analysis/memory.h"
#include "base/number.h"

enum {
    STEADY_PAIRS_MIN = 12 /* fewer may agree by chance */
};

#define TAIL_CHANCE 0.025 /* at each end of a 95% confidence interval */

/* With its 95% confidence interval, which is NAN for fewer than six values. */
struct median {
    double value, low, high;
};

struct calibration_results {
    double bare, traced, compensated; /* ns */
    struct median overhead, error;    /* percent of the bare run */
    double width;                     /* of the runs' intervals, in percent */

    /* In how many pairs the interval of `tare compensate` contained: */
    double held;               /* the bare run's time */
    double held_without_noise; /* the time that the median error implies */
    double held_by_bare;       /* the bare time, if the interval lay around the previous bare one */

    unsigned caveats;
};

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* How many values lie outside the interval at each end; or -1. Each is below the true median as
 * often as a coin shows heads, whatever their distribution. */
static long values_outside(size_t count)
{
    double all = (double)count, chance = 0;

    for (long below = 0;; below++) {
        chance += exp(lgamma(all + 1) - lgamma((double)below + 1) -
                      lgamma(all - (double)below + 1) - all * M_LN2);
        if (chance > TAIL_CHANCE)
            return below - 1;
    }
}

static struct median median_of(const pair_list *pairs, double (*figure)(const struct timed_pair *))
{
    size_t count = pairs->count;
    double *values = NEW(double, count);
    long outside = values_outside(count);

    assert(count > 0);
    for (size_t i = 0; i < count; i++)
        values[i] = figure(&pairs->items[i]);
    qsort(values, count, sizeof *values, by_value);
    struct median median = {
        .value = (values[(count - 1) / 2] + values[count / 2]) / 2, .low = NAN, .high = NAN};
    if (outside >= 0) {
        median.low = values[outside];
        median.high = values[count - 1 - outside];
    }
    free(values);
    return median;
}

static double bare_of(const struct timed_pair *pair)
{
    return pair->bare;
}

static double overhead_of(const struct timed_pair *pair)
{
    return 100 * (pair->traced.traced / pair->bare - 1);
}

static double error_of(const struct timed_pair *pair)
{
    return 100 * (pair->traced.compensated / pair->bare - 1);
}

static double width_of(const struct timed_pair *pair)
{
    return 100 * (pair->traced.high - pair->traced.low) / pair->traced.compensated;
}

/* 1 or 0, for a count; NAN without an estimate. */
static double count_if_within(struct estimate estimate, double ns)
{
    if (isnan(estimate.compensated))
        return NAN;
    return estimate.low <= ns && ns <= estimate.high ? 1 : 0;
}

static struct calibration_results results_of(const pair_list *pairs)
{
    struct calibration_results results = {.bare = median_of(pairs, bare_of).value,
                                          .overhead = median_of(pairs, overhead_of),
                                          .error = median_of(pairs, error_of),
                                          .width = median_of(pairs, width_of).value};

    /* Medians of their own would contradict the percentages where the machine changes speed. */
    results.traced = results.bare * (1 + results.overhead.value / 100);
    results.compensated = results.bare * (1 + results.error.value / 100);
    EACH (pair, pairs) {
        struct estimate estimate = pair->traced;
        const struct timed_pair *before = pair > pairs->items ? pair - 1 : pair + pairs->count - 1;
        results.held += count_if_within(estimate, pair->bare);
        results.held_without_noise +=
            count_if_within(estimate, estimate.compensated / (1 + results.error.value / 100));
        results.held_by_bare +=
            count_if_within(estimate, estimate.compensated * pair->bare / before->bare);
        results.caveats |= estimate.caveats;
    }
    if (pairs->count == 1)
        results.held_by_bare = NAN;
    return results;
}

static bool is_within(struct median median, double precision)
{
    return isnan(median.value) || median.high - median.low <= 2 * precision;
}

bool results_are_steady(const pair_list *pairs, double precision)
{
    return pairs->count >= STEADY_PAIRS_MIN &&
           is_within(median_of(pairs, overhead_of), precision) &&
           is_within(median_of(pairs, error_of), precision);
}

static void print_median_line(FILE *out, const char *what, double ns, struct median median)
{
    fprintf(out, "%-12s %9s  %+6.1f%%", what, tare_format_duration(ns).text, median.value);
    if (!isnan(median.low))
        fprintf(out, "  (%+.1f to %+.1f%%, with 95%% confidence)", median.low, median.high);
    fputc('\n', out);
}

static void print_interval_lines(FILE *out, const struct calibration_results *results, size_t pairs)
{
    fprintf(out,
            "The interval of `tare compensate` was %.1f%% wide, and held the bare run in %.0f of "
            "%zu.\n",
            results->width, results->held, pairs);
    if (pairs > 1)
        fprintf(out,
                "For comparison, an equally wide interval around the previous bare run held it in "
                "%.0f.\n"
                "Had every pair had the median error, the interval would have held it in %.0f.\n",
                results->held_by_bare, results->held_without_noise);
}

static void print_text(FILE *out, const struct calibration_results *results, size_t pairs,
                       bool is_steady)
{
    fprintf(out, "%-12s %9s\n", "bare", tare_format_duration(results->bare).text);
    print_median_line(out, "traced", results->traced, results->overhead);
    if (!isnan(results->compensated))
        print_median_line(out, "compensated", results->compensated, results->error);
    fprintf(out, "\nThese are the medians of %zu %s of runs%s.\n", pairs,
            pairs == 1 ? "pair" : "pairs",
            is_steady ? "" : ", and are not steady yet; --time-limit allows more");
    if (isnan(results->compensated))
        fputs("The trace has no single events (a summary has none), so there is nothing to "
              "compensate.\n",
              out);
    else
        print_interval_lines(out, results, pairs);
    caveats_tell(out, results->caveats);
}

static void print_medians(struct table_writer *writer, const struct calibration_results *results,
                          size_t pairs, bool is_steady)
{
    static const struct column columns[] = {{.key = "pairs", .type = COLUMN_NUMBER},
                                            {.key = "steady", .type = COLUMN_NUMBER},
                                            {.key = "bare_ns", .type = COLUMN_NS},
                                            {.key = "traced_ns", .type = COLUMN_NS},
                                            {.key = "compensated_ns", .type = COLUMN_NS},
                                            {.key = "overhead_percent", .type = COLUMN_PERCENT},
                                            {.key = "overhead_low", .type = COLUMN_PERCENT},
                                            {.key = "overhead_high", .type = COLUMN_PERCENT},
                                            {.key = "error_percent", .type = COLUMN_PERCENT},
                                            {.key = "error_low", .type = COLUMN_PERCENT},
                                            {.key = "error_high", .type = COLUMN_PERCENT},
                                            {.key = "width_percent", .type = COLUMN_PERCENT},
                                            {.key = "held", .type = COLUMN_NUMBER},
                                            {.key = "held_without_noise", .type = COLUMN_NUMBER},
                                            {.key = "held_by_bare", .type = COLUMN_NUMBER},
                                            {0}};

    table_begin(writer, "calibration", NULL, columns);
    ROW(writer, FIGURE(pairs), FIGURE(is_steady), FIGURE(results->bare), FIGURE(results->traced),
        FIGURE(results->compensated), FIGURE(results->overhead.value),
        FIGURE(results->overhead.low), FIGURE(results->overhead.high), FIGURE(results->error.value),
        FIGURE(results->error.low), FIGURE(results->error.high), FIGURE(results->width),
        FIGURE(results->held), FIGURE(results->held_without_noise), FIGURE(results->held_by_bare));
    table_end(writer);
}

static void print_pairs(struct table_writer *writer, const pair_list *pairs)
{
    static const struct column columns[] = {
        {.key = "bare_ns", .type = COLUMN_NS},        {.key = "traced_ns", .type = COLUMN_NS},
        {.key = "compensated_ns", .type = COLUMN_NS}, {.key = "low_ns", .type = COLUMN_NS},
        {.key = "high_ns", .type = COLUMN_NS},        {0}};

    table_begin(writer, "pairs", NULL, columns);
    EACH (pair, pairs)
        ROW(writer, FIGURE(pair->bare), FIGURE(pair->traced.traced),
            FIGURE(pair->traced.compensated), FIGURE(pair->traced.low), FIGURE(pair->traced.high));
    table_end(writer);
}

static void print_caveats(struct table_writer *writer, unsigned caveats)
{
    static const struct column columns[] = {{.key = "caveat"}, {0}};

    table_begin(writer, "caveats", NULL, columns);
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (caveats >> caveat & 1)
            ROW(writer, WORDS(caveat_text(caveat)));
    table_end(writer);
}

void results_print(struct table_writer *writer, const pair_list *pairs, double precision)
{
    struct calibration_results results = results_of(pairs);
    bool is_steady = results_are_steady(pairs, precision);

    if (writer->format == TABLE_TEXT) {
        print_text(writer->out, &results, pairs->count, is_steady);
        return;
    }
    print_medians(writer, &results, pairs->count, is_steady);
    print_pairs(writer, pairs);
    print_caveats(writer, results.caveats);
    tables_end(writer);
}
