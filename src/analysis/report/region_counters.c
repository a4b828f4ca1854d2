/* The tables of counters by region: what regions have read themselves, and what is interpolated
 * for them between samples. */
#include <sys/param.h>

#include "analysis/report/tables.h"
#include "base/number.h"

/* clang-format off */
#define COUNT_COLUMNS \
    {.key = "counter", .title = "counter"}, {"value", "rise", COLUMN_NUMBER, false}, \
    {.key = "unit"}, {"name", "region", COLUMN_TEXT, true}, \
    {"self_value", "self", COLUMN_NUMBER, false}, {.key = "exact", .type = COLUMN_NUMBER}, \
    {"corrected_value", "corrected", COLUMN_NUMBER, false}, {.key = "calls", .type = COLUMN_NUMBER}, \
    {.key = "per_second", .type = COLUMN_NUMBER}, {.key = "watts", .type = COLUMN_NUMBER}, \
    {.key = "cpu_share", .type = COLUMN_NUMBER}, {.key = "per_cycle", .type = COLUMN_NUMBER}, \
    {.title = "ratio", .type = COLUMN_NUMBER}, {.key = "scope", .title = "of the"}, \
    {.key = "status"}, {.title = "note"}
/* clang-format on */

#define NO_FIGURES                                                                                 \
    ((struct count_figures){.value = NAN,                                                          \
                            .self = NAN,                                                           \
                            .corrected = NAN,                                                      \
                            .per_second = NAN,                                                     \
                            .watts = NAN,                                                          \
                            .cpu_per_wall = NAN,                                                   \
                            .per_cycle = NAN})

enum {
    THREAD_COLUMNS = 2 /* that the table by thread has before COUNT_COLUMNS */
};

struct counter_row {
    uint32_t thread, name;
    size_t order; /* of its counter */
    const char *counter, *unit;
    enum counter_scope scope;
    long double calls;
    struct count_figures figures;
    bool is_interpolated;
};

typedef ARRAY(struct counter_row) row_list;

/* Keeps the first count of cycles for each thread and region, as the base of `per_cycle`. */
static void keep_cycles(struct tare_map *cycles, const struct counts *counts, uint32_t thread,
                        const struct trace_count *count)
{
    if (counts->table.counters.items[count->counter].role != COUNTS_CYCLES)
        return;
    uint64_t *kept = map_at(cycles, thread, count->name);
    if (!*kept)
        *kept = (uintptr_t)count;
}

/* `sums` are the same region's. */
static void add_count(row_list *rows, const struct report *report, uint32_t thread,
                      struct trace_count count, struct sums sums, struct tare_map *cycles)
{
    const struct trace_counter *counter = &report->counts.table.counters.items[count.counter];

    if (!count.calls && !sums.calls)
        return;
    bool are_calls_known = !report->profile.partial[count.name] && !sums.is_estimate;
    count_compare_calls(&count, are_calls_known ? sums.calls : UINT64_MAX);
    const struct trace_count *cycle_count = (void *)*map_at(cycles, thread, count.name);
    *PUSH(rows) = (struct counter_row){.thread = thread,
                                       .name = count.name,
                                       .order = count.counter,
                                       .counter = counter->name,
                                       .unit = counter->unit,
                                       .scope = counter->scope,
                                       .calls = count.calls,
                                       .figures = count_figures(counter, &count, cycle_count)};
}

static void add_interpolated(row_list *rows, const struct report *report)
{
    const struct tare_map *rises = &report->counters.rises;
    struct tare_map counts = find_counts(report);

    for (size_t i = 0; i < rises->capacity; i++) {
        const struct tare_map_entry *rise = &rises->entries[i];
        if (!rise->used || !rise->value)
            continue;
        const struct trace_name *counter = &report->trace->names.items[rise->b];
        if (tare_map_find(&counts, rise->a, tare_hash_text(counter->text)))
            continue; /* the region has read it itself */
        struct counter_row *row = PUSH(rows);
        *row = (struct counter_row){.name = rise->a,
                                    .order = report->counts.table.counters.count + rise->b,
                                    .counter = counter->text,
                                    .unit = counter->unit,
                                    .scope = sampled_scope(counter),
                                    .calls = NAN,
                                    .figures = NO_FIGURES,
                                    .is_interpolated = true};
        row->figures.value = double_of_bits(rise->value);
        row->figures.is_too_short = is_short_for_samples(report, rise->a);
    }
    tare_map_free(&counts);
}

static int by_counter_and_value(const void *left, const void *right)
{
    const struct counter_row *a = left, *b = right;
    long double first = fmaxl(a->figures.value, 0), second = fmaxl(b->figures.value, 0);

    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    if (first != second)
        return COMPARE(second, first);
    return COMPARE(a->name, b->name);
}

static char *note_on(const struct counter_row *row)
{
    if (row->is_interpolated)
        return text_of("estimate");
    if (row->figures.is_too_short)
        return text_of("too short");
    return text_of("%s", status_note(row->figures.status).text);
}

static void print_row(const struct report *report, struct table_writer *writer,
                      const struct counter_row *row, bool by_thread)
{
    const struct trace *trace = report->trace;
    struct count_figures figures =
        row->figures.is_too_short && is_for_people(writer) ? NO_FIGURES : row->figures;
    OWNED *value = known_amount_text(figures.value, row->unit, "");
    OWNED *self = known_amount_text(figures.self, row->unit, "");
    OWNED *corrected = known_amount_text(figures.corrected, row->unit, "");
    OWNED *note = note_on(row);
    struct count_text status = status_words(row->figures.status);
    struct count_text ratio = ratio_text(row->unit, &figures);
    struct cell cells[] = {
        WORDS(by_thread ? process_of_thread(trace, row->thread)->label : NULL),
        WORDS(by_thread ? trace->threads.items[row->thread].label : NULL),
        WORDS(row->counter),
        FIGURE_AS(value, figures.value),
        WORDS(row->unit),
        WORDS(trace->names.items[row->name].text),
        FIGURE_AS(self, figures.self),
        FIGURE(!row->is_interpolated && !row->figures.status),
        FIGURE_AS(figures.corrected == figures.value ? "" : corrected, figures.corrected),
        FIGURE(row->calls),
        FIGURE(figures.per_second),
        FIGURE(figures.watts),
        FIGURE(figures.cpu_per_wall),
        FIGURE(figures.per_cycle),
        WORDS(ratio.text),
        WORDS(scope_name(row->scope)),
        WORDS(row->is_interpolated ? "estimate" : status.text),
        WORDS(note)};

    table_row(writer, by_thread ? cells : cells + THREAD_COLUMNS);
}

/* Ends the table, and frees the rows. */
static void print_rows(const struct report *report, struct table_writer *writer, row_list *rows,
                       bool by_thread)
{
    SORT(rows, by_counter_and_value);
    EACH (row, rows)
        if (!(row->is_interpolated && row->figures.is_too_short && is_for_people(writer)))
            print_row(report, writer, row, by_thread);
    table_end(writer);
    free(rows->items);
}

bool has_counts(const struct report *report)
{
    return report->counts.table.counters.count;
}

void print_region_counters(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {COUNT_COLUMNS, {0}};
    bool is_asked_for = report->views & VIEW_COUNTERS;
    row_list rows = {0};

    if (!is_asked_for && !has_counts(report))
        return;
    if (is_csv_of_view(report, writer) && !(is_asked_for && has_counts(report)))
        return;
    struct tare_map cycles = {0};
    EACH (count, &report->counts.regions)
        keep_cycles(&cycles, &report->counts, 0, count);
    EACH (count, &report->counts.regions)
        add_count(&rows, report, 0, *count, report->profile.names[count->name].regions, &cycles);
    tare_map_free(&cycles);
    if (is_asked_for)
        add_interpolated(&rows, report);
    table_begin(writer, "region_counters", "Counters by region", columns);
    print_rows(report, writer, &rows, false);
}

void print_thread_counters(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{.key = "process", .title = "process"},
                                            {.key = "thread", .title = "thread"},
                                            COUNT_COLUMNS,
                                            {0}};
    struct tare_map sums = {0};
    row_list rows = {0};

    if (!report->only && !has_counts(report))
        return;
    if (is_csv_of_view(report, writer) && !(report->views & VIEW_COUNTERS))
        return;
    struct tare_map cycles = {0};
    EACH (row, &report->counts.threads)
        keep_cycles(&cycles, &report->counts, row->thread, &row->count);
    EACH (row, &report->profile.threads)
        *map_at(&sums, row->thread, row->name) = (uintptr_t)&row->sums;
    EACH (row, &report->counts.threads) {
        const struct sums *own = (void *)*map_at(&sums, row->thread, row->count.name);
        add_count(&rows, report, row->thread, row->count, own ? *own : (struct sums){0}, &cycles);
    }
    tare_map_free(&cycles);
    tare_map_free(&sums);
    table_begin(writer, "thread_counters", "Counters by thread and region", columns);
    print_rows(report, writer, &rows, true);
}

void tell_short_counts(const struct report *report)
{
    EACH (count, &report->counts.regions) {
        const struct trace_counter *counter = &report->counts.table.counters.items[count->counter];
        if (!count_figures(counter, count, NULL).is_too_short)
            continue;
        tare_log("%s moves only every %s, so it is not shown for shorter regions such as "
                 "\"%.100s\"%s",
                 counter->name, tare_format_duration((double)counter->renewal_ns).text,
                 report->trace->names.items[count->name].text,
                 strncmp(counter->name, "infiniband:", strlen("infiniband:")) == 0
                     ? "; TARE_READ=batch reads past the kernel's cache"
                     : "");
        return;
    }
}
