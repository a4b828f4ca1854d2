#include "format/counts.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/array.h"
#include "base/number.h"

static const char *const scope_names[] = {"thread", "process", "node"};

const char *scope_name(enum counter_scope scope)
{
    return scope_names[scope];
}

/* With any prefix, and any of the qualifiers that choose a mode. */
static bool is_one_of(const char *name, const char *names)
{
    char pattern[256];

    snprintf(pattern, sizeof pattern, "?(*::)@(%s)*(:[ukh]?(=*))", names);
    return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

enum counter_role counter_role(const char *name)
{
    static const char *const names[] = {
        [COUNTS_CYCLES] = "PAPI_TOT_CYC|?(PERF_COUNT_HW_)?(CPU[-_])CYCLES|UNHALTED_CORE_CYCLES|"
                          "CPU_CLK_UNHALTED?(:THREAD?(_P))|CYCLES_NOT_IN_HALT",
        [COUNTS_INSTRUCTIONS] = "PAPI_TOT_INS|?(PERF_COUNT_HW_|RETIRED_)INSTRUCTIONS|"
                                "INSTRUCTION?(S)_RETIRED|INST_RETIRED?(:ANY?(_P))",
        [COUNTS_CPU_TIME] = "clock:*_cpu_ns|?(PERF_COUNT_SW_)@(TASK|CPU)[-_]CLOCK"};

    for (enum counter_role role = COUNTS_CYCLES; role < COUNT_OF(names); role++)
        if (is_one_of(name, names[role]))
            return role;
    return COUNTS_OTHER;
}

void counter_format(char text[TRACE_TEXT_MAX + 1], const struct trace_counter *counter)
{
    snprintf(text, TRACE_TEXT_MAX + 1, "%s %s %" PRIu64 " %" PRIx64 " %s", counter->name,
             scope_name(counter->scope), counter->renewal_ns, counter->files, counter->unit);
}

bool counter_parse(struct trace_counter *counter, const char *text)
{
    char scope[8], renewal[21], files[17];

    *counter = (struct trace_counter){0};
    if (sscanf(text, "%127s %7s %20s %16s %31[^\n]", counter->name, scope, renewal, files,
               counter->unit) < 4 ||
        tare_parse_count(renewal, &counter->renewal_ns) != 0)
        return false;
    while (counter->scope < SCOPE_NODE && strcmp(scope, scope_name(counter->scope)) != 0)
        counter->scope++;
    counter->files = strtoull(files, NULL, 16);
    counter->role = counter_role(counter->name);
    return true;
}

struct trace_count count_of_tally(const struct trace_tally *tally)
{
    return (struct trace_count){.name = tally->name,
                                .counter = tally->counter,
                                .status = tally->status,
                                .self_status = tally->self_status,
                                .can_move = tally->can_move,
                                .calls = tally->calls,
                                .total = tally->rise,
                                .self = tally->self_rise,
                                .overhead = tally->overhead,
                                .ns = tally->counted_ticks,
                                .first = (int64_t)tally->first_ticks,
                                .last = (int64_t)tally->last_ticks};
}

/* Sums wrap, so that no trace can make them overflow. */
void count_add(struct trace_count *sum, const struct trace_count *more)
{
    if (!sum->calls)
        sum->first = more->first;
    else if (more->calls)
        sum->first = MIN(sum->first, more->first);
    sum->last = MAX(sum->last, more->last);
    sum->status |= more->status;
    sum->self_status |= more->self_status;
    sum->can_move |= more->can_move;
    sum->calls += more->calls;
    sum->total += (uint64_t)more->total;
    sum->self += (uint64_t)more->self;
    sum->overhead += (uint64_t)more->overhead;
    sum->ns += more->ns;
}

void count_add_thread(struct trace_count *sum, const struct trace_count *more,
                      enum counter_scope scope)
{
    struct trace_count larger = sum->total >= more->total ? *sum : *more;
    bool overlap = scope != SCOPE_THREAD && sum->calls && more->calls && sum->first < more->last &&
                   more->first < sum->last;

    larger.self = MAX(sum->self, more->self);
    count_add(sum, more);
    if (!overlap)
        return;
    sum->total = larger.total;
    sum->self = larger.self;
    sum->ns = larger.ns;
    sum->status |= COUNT_OVERLAPPING;
    sum->self_status |= COUNT_OVERLAPPING;
}

void count_mark_partial(struct trace_count *count)
{
    if (count->status & COUNT_LACKS_RISE)
        return;
    count->status |= COUNT_PARTIAL;
    count->self_status |= COUNT_PARTIAL;
}

void count_compare_calls(struct trace_count *count, uint64_t calls)
{
    if (count->calls < calls)
        count_mark_partial(count);
}

static long double figure_of(int64_t sum, unsigned status)
{
    return !sum && status & COUNT_IS_LOWER_BOUND ? NAN : (long double)sum;
}

static double corrected_of(const struct trace_count *count)
{
    return MAX((double)count->total - (double)count->overhead, 0);
}

/* A reading that finds the caches cold takes longer than was allowed for, and may show as more CPU
 * time than a thread can have. */
static bool is_distorted_by_reading(const struct trace_counter *counter,
                                    const struct trace_count *count, double cpu_per_wall)
{
    const double most_for_a_thread = 1.05;

    return counter->scope == SCOPE_THREAD &&
           (cpu_per_wall > most_for_a_thread || (double)count->overhead > (double)count->ns);
}

static void add_ratios(struct count_figures *figures, const struct trace_counter *counter,
                       const struct trace_count *count, const struct trace_count *cycles)
{
    double per_second = corrected_of(count) * 1e9 / (double)count->ns;

    figures->per_second = per_second;
    if (strcmp(counter->unit, "J") == 0)
        figures->watts = per_second;
    else if (strcmp(counter->unit, "uJ") == 0)
        figures->watts = per_second * 1e-6;
    if (counter->role == COUNTS_CPU_TIME &&
        !is_distorted_by_reading(counter, count, per_second / 1e9))
        figures->cpu_per_wall = per_second / 1e9;
    if (cycles && cycles->calls == count->calls && corrected_of(cycles) > 0 &&
        counter->role == COUNTS_INSTRUCTIONS)
        figures->per_cycle = corrected_of(count) / corrected_of(cycles);
}

struct count_figures count_figures(const struct trace_counter *counter,
                                   const struct trace_count *count,
                                   const struct trace_count *cycles)
{
    bool is_too_short = count->calls && counter->renewal_ns && !count->can_move;
    unsigned doubt = is_too_short ? COUNT_PARTIAL : 0; /* a rise of 0 then says nothing */
    struct count_figures figures = {.value = figure_of(count->total, count->status | doubt),
                                    .self = figure_of(count->self, count->self_status | doubt),
                                    .per_second = NAN,
                                    .watts = NAN,
                                    .cpu_per_wall = NAN,
                                    .per_cycle = NAN,
                                    .status = count->status | count->self_status |
                                              (counter->renewal_ns ? COUNT_CACHED : 0),
                                    .is_too_short = is_too_short};

    if (!isnan(figures.value) && count->overhead)
        figures.corrected = corrected_of(count);
    else
        figures.corrected = figures.value;
    if (!isnan(figures.value) && count->ns)
        add_ratios(&figures, counter, count, cycles);
    return figures;
}

struct count_text status_words(unsigned status)
{
    static const char *const words[] = {"saturated", "reset",   "failed",      "stale", "stopped",
                                        "late",      "partial", "overlapping", "cached"};
    struct count_text text = {""};
    char *end = text.text;

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (status >> i & 1)
            end += sprintf(end, "%s%s", end == text.text ? "" : " ", words[i]);
    return text;
}

struct count_text status_note(unsigned status)
{
    struct count_text text;

    snprintf(text.text, sizeof text.text, "%s%.100s",
             status & COUNT_IS_LOWER_BOUND ? "at least: " : "", status_words(status).text);
    return text;
}

/* Two decimals, whatever the program's locale is. */
static struct count_text decimal_text(double number, const char *unit)
{
    struct count_text text;
    uint64_t hundredths = (uint64_t)MIN(100 * number + 0.5, 1e18);

    snprintf(text.text, sizeof text.text, "%" PRIu64 ".%02d %s", hundredths / 100,
             (int)(hundredths % 100), unit);
    return text;
}

struct count_text ratio_text(const char *unit, const struct count_figures *figures)
{
    struct count_text text = {""};

    if (!isnan(figures->watts))
        return decimal_text(figures->watts, "W");
    if (!isnan(figures->cpu_per_wall))
        return decimal_text(figures->cpu_per_wall, "CPU/wall");
    if (!isnan(figures->per_cycle))
        return decimal_text(figures->per_cycle, "a cycle");
    if (!isnan(figures->per_second) && strcmp(unit, "bytes") == 0)
        snprintf(text.text, sizeof text.text, "%s/s", tare_format_size(figures->per_second).text);
    return text;
}
