/* The tables of counters by region: those that regions have read, and shares of sampled ones. */
#include <sys/param.h>

#include "analysis/report/report.h"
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

#define NO_FIGURES ((struct count_figures){NAN, NAN, NAN, NAN, NAN, NAN, NAN, 0, false})

struct row {
    uint32_t thread, name;
    size_t order; /* of its counter */
    const char *counter, *unit;
    enum counter_scope scope;
    long double calls;
    struct count_figures figures;
    bool is_share;
};

typedef ARRAY(struct row) row_list;

/* Cycles by thread and name. */
static struct tare_map find_cycles(const struct counts *counts, bool by_thread)
{
    struct tare_map cycles = {0};
    size_t total = by_thread ? counts->threads.count : counts->regions.count;

    for (size_t i = total; i-- > 0;) {
        const struct trace_count *count =
            by_thread ? &counts->threads.items[i].count : &counts->regions.items[i];
        if (counts->table.counters.items[count->counter].role == COUNTS_CYCLES)
            *map_at(&cycles, by_thread ? counts->threads.items[i].thread : 0, count->name) =
                (uintptr_t)count;
    }
    return cycles;
}

/* `sums` are the same region's. */
static void add_count(row_list *rows, const struct report *report, uint32_t thread,
                      struct trace_count count, struct sums sums, struct tare_map *cycles)
{
    const struct trace_counter *counter = &report->counts.table.counters.items[count.counter];

    if (!count.calls && !sums.calls)
        return;
    count_compare_calls(
        &count, report->profile.partial[count.name] || sums.is_estimate ? UINT64_MAX : sums.calls);
    *PUSH(rows) = (struct row){
        thread,        count.name,
        count.counter, counter->name,
        counter->unit, counter->scope,
        count.calls,   count_figures(counter, &count, (void *)*map_at(cycles, thread, count.name)),
        false};
}

static void add_shares(row_list *rows, const struct report *report)
{
    const struct tare_map *rises = &report->counters.rises;
    struct tare_map read = find_counts(report);

    for (const struct tare_map_entry *rise = rises->entries;
         rise && rise < rises->entries + rises->capacity; rise++) {
        const struct trace_name *counter = rise->used ? &report->trace->names.items[rise->b] : NULL;
        if (!counter || !rise->value ||
            tare_map_find(&read, rise->a, tare_hash_text(counter->text)))
            continue;
        struct row *row = PUSH(rows);
        *row = (struct row){.name = rise->a,
                            .order = report->counts.table.counters.count + rise->b,
                            .counter = counter->text,
                            .unit = counter->unit,
                            .scope = sampled_scope(counter),
                            .calls = NAN,
                            .figures = NO_FIGURES,
                            .is_share = true};
        row->figures.value = double_of_bits(rise->value);
        row->figures.is_too_short = is_short_for_samples(report, rise->a);
    }
    tare_map_free(&read);
}

static int by_counter_and_value(const void *left, const void *right)
{
    const struct row *a = left, *b = right;
    long double first = fmaxl(a->figures.value, 0), second = fmaxl(b->figures.value, 0);

    return a->thread != b->thread ? COMPARE(a->thread, b->thread)
           : a->order != b->order ? COMPARE(a->order, b->order)
           : first != second      ? COMPARE(second, first)
                                  : COMPARE(a->name, b->name);
}

static char *amount_of(long double amount, const char *unit)
{
    return isnan(amount) ? NULL : amount_text(amount, unit, "");
}

static char *note_on(const struct row *row)
{
    if (row->is_share)
        return text_of("estimate");
    if (row->figures.is_too_short)
        return text_of("too short");
    return text_of("%s", status_note(row->figures.status).text);
}

static void print_row(const struct report *report, struct table_writer *writer,
                      const struct row *row, bool by_thread)
{
    const struct trace *trace = report->trace;
    struct count_figures figures =
        row->figures.is_too_short && is_for_people(writer) ? NO_FIGURES : row->figures;
    OWNED *value = amount_of(figures.value, row->unit);
    OWNED *self = amount_of(figures.self, row->unit);
    OWNED *corrected = amount_of(figures.corrected, row->unit);
    OWNED *note = note_on(row);
    struct count_text status = status_words(row->figures.status);
    struct count_text ratio = ratio_text(row->unit, &figures);
    struct cell cells[] = {
        WORDS(by_thread ? process_of_thread(trace, row->thread)->label : NULL),
        WORDS(by_thread ? trace->threads.items[row->thread].label : NULL),
        WORDS(row->counter),
        {value, figures.value, 0},
        WORDS(row->unit),
        WORDS(trace->names.items[row->name].text),
        {self, figures.self, 0},
        FIGURE(!row->is_share && !row->figures.status),
        {figures.corrected == figures.value ? "" : corrected, figures.corrected, 0},
        FIGURE(row->calls),
        FIGURE(figures.per_second),
        FIGURE(figures.watts),
        FIGURE(figures.cpu_share),
        FIGURE(figures.per_cycle),
        WORDS(ratio.text),
        WORDS(scope_name(row->scope)),
        WORDS(row->is_share ? "estimate" : status.text),
        WORDS(note)};

    table_row(writer, by_thread ? cells : cells + 2);
}

static void print_rows(const struct report *report, struct table_writer *writer, row_list *rows,
                       bool by_thread)
{
    SORT(rows, by_counter_and_value);
    EACH (row, rows)
        if (!(row->is_share && row->figures.is_too_short && is_for_people(writer)))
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

    if (writer->format == TABLE_CSV && !report->only ? !is_asked_for || !has_counts(report)
                                                     : !is_asked_for && !has_counts(report))
        return;
    struct tare_map cycles = find_cycles(&report->counts, false);
    EACH (count, &report->counts.regions)
        add_count(&rows, report, 0, *count, report->profile.names[count->name].regions, &cycles);
    tare_map_free(&cycles);
    if (is_asked_for)
        add_shares(&rows, report);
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

    if (!report->only &&
        (!has_counts(report) || (writer->format == TABLE_CSV && !(report->views & VIEW_COUNTERS))))
        return;
    struct tare_map cycles = find_cycles(&report->counts, true);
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
