#include "analysis/code/hot.h"

#include "format/code.h"
#include "format/reader/inline.h"

struct keyed_sum {
    uint32_t place, region;
    struct code_sum sum;
};

struct sum_table {
    ARRAY(struct keyed_sum) sums;
    struct tare_map numbers; /* place and region -> index of `sums` */
};

/* One thread's samples, beside its regions. */
struct sampled_thread {
    struct sum_table *table;
    const struct trace *trace;
    struct sample_cursor cursor;
    ARRAY(uint32_t) open; /* by depth + 1 */
    uint32_t innermost;
    int64_t cut_off; /* see cut_off_time */
    bool is_sliced;  /* a worker seems to idle in the teams that a budget has left out */
};

static void add(struct sum_table *table, struct keyed_sum more)
{
    size_t index = map_index(&table->numbers, more.place, more.region, table->sums.count);
    struct keyed_sum *entry = AT(&table->sums, index);

    entry->place = more.place;
    entry->region = more.region;
    entry->sum.samples += more.sum.samples;
    entry->sum.ns += more.sum.ns;
}

HOT void take_samples(struct sampled_thread *sampled, int64_t until)
{
    for (const struct code_sample *sample; (sample = sample_before(&sampled->cursor, until));) {
        uint32_t region = sampled->innermost;
        if (sampled->is_sliced && region != TRACE_NO_NAME &&
            openmp_name_is(sampled->trace->names.items[region].text, OPENMP_IDLE))
            region = TRACE_NO_NAME;
        add(sampled->table,
            (struct keyed_sum){.place = sample->place, .region = region, .sum = {1, sample->ns}});
    }
}

HOT void visit(void *context, const struct trace_event *event)
{
    struct sampled_thread *sampled = context;

    if (!is_type(event->type, REGION_TYPES) ||
        (event->flags & END_UNFINISHED && event->time >= sampled->cut_off))
        return;
    take_samples(sampled, event->time);
    if (event->type == TRACE_BEGIN) {
        *AT(&sampled->open, event->depth + 1) = event->name;
        sampled->innermost = event->name;
    } else {
        sampled->innermost = *AT(&sampled->open, event->depth);
    }
}

/* The time from which the ends that the reader has made up are ignored. After a kill or an exec, it
 * ends open regions at the last event. They were still open at any later sample, unless events may
 * be missing. */
static int64_t cut_off_time(const struct trace *trace, uint32_t number)
{
    const struct trace_thread *thread = &trace->threads.items[number];
    const struct trace_process *process = process_of_thread(trace, number);
    bool is_whole = process->header.flags & FILE_MAPPED && !process->truncated && !thread->dropped;

    return is_whole && !process->header.end_ticks ? thread->end : INT64_MAX;
}

static int sum_thread(struct sum_table *table, struct trace *trace,
                      const struct code_samples *samples, uint32_t thread, bool by_region)
{
    struct sampled_thread sampled = {.table = table,
                                     .trace = trace,
                                     .cursor = {samples, thread, 0},
                                     .innermost = TRACE_NO_NAME,
                                     .cut_off = cut_off_time(trace, thread),
                                     .is_sliced = is_sliced(process_of_thread(trace, thread))};
    int error = 0;

    if (by_region) {
        struct trace_cursor *cursor =
            must(trace_read_thread(trace, thread, REGION_TYPES | MESSAGE_TYPES));
        *AT(&sampled.open, 0) = TRACE_NO_NAME;
        error = logged(trace_visit(cursor, UINT64_MAX, visit, &sampled));
        trace_cursor_close(cursor);
    }
    take_samples(&sampled, INT64_MAX);
    free(sampled.open.items);
    return error;
}

static void free_table(struct sum_table *table)
{
    free(table->sums.items);
    tare_map_free(&table->numbers);
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(a ? a : "", b ? b : "");
}

static int by_time(const void *left, const void *right)
{
    const struct hot_place *a = left, *b = right;
    int order = COMPARE(b->ns, a->ns);

    if (!order)
        order = strcmp(a->function, b->function);
    if (!order)
        order = compare_texts(a->file, b->file);
    if (!order)
        order = COMPARE(a->line, b->line);
    if (!order)
        order = compare_texts(a->inlined, b->inlined);
    if (!order)
        order = COMPARE(a->region, b->region);
    return order;
}

static hot_places list_places(const struct sum_table *table, const struct tare_names *texts)
{
    hot_places places = {0};

    EACH (entry, &table->sums) {
        char *text = text_of("%s", texts->texts.items[entry->place]);
        struct code_place place = code_place_split(text);
        *PUSH(&places) = (struct hot_place){.function = place.function ? place.function : "",
                                            .inlined = place.inlined,
                                            .file = place.file,
                                            .line = place.line,
                                            .region = entry->region,
                                            .samples = entry->sum.samples,
                                            .ns = entry->sum.ns,
                                            .text = text};
    }
    SORT(&places, by_time);
    return places;
}

static hot_places list_functions(const hot_places *places)
{
    struct tare_names texts = {0};
    struct sum_table table = {0};

    EACH (place, places)
        add(&table, (struct keyed_sum){.place = number_of_text(&texts, place->function),
                                       .region = TRACE_NO_NAME,
                                       .sum = {place->samples, place->ns}});
    hot_places functions = list_places(&table, &texts);
    free_table(&table);
    tare_names_free(&texts);
    return functions;
}

static int collect(struct hot_code *hot, const struct sum_table *own,
                   const struct code_samples *samples, int error)
{
    struct progress_of_partitions progress = {.error = error};
    struct tare_names texts = {0};
    struct sum_table all = {0};
    struct keyed_sum entry;

    EACH (sum, &own->sums) {
        SEND_TO(ROOT, *sum);
        send_text(ROOT, samples->places.texts.items[sum->place]);
    }
    for (struct packets received = partitions_exchange(&progress); TAKE(&received, &entry);) {
        entry.place = number_of_text(&texts, take_text(&received));
        hot->ns += entry.sum.ns;
        add(&all, entry);
    }
    hot->places = list_places(&all, &texts);
    hot->functions = list_functions(&hot->places);
    free_table(&all);
    tare_names_free(&texts);
    return progress.error;
}

int hot_code_sum(struct hot_code *hot, struct trace *trace, const struct code_samples *samples)
{
    struct sum_table table = {0};
    int error = 0;

    hot->facts = samples->facts;
    EACH (sum, &samples->loose)
        if (sum->samples)
            add(&table, (struct keyed_sum){.place = sum - samples->loose.items,
                                           .region = TRACE_NO_NAME,
                                           .sum = *sum});
    for (uint32_t i = 0; !error && samples->counts && i < trace->threads.count; i++)
        if (samples->counts[i])
            error = sum_thread(&table, trace, samples, i, hot->by_region);
    error = collect(hot, &table, samples, error);
    free_table(&table);
    return error;
}

int hot_code_read(struct hot_code *hot, struct trace *trace)
{
    struct code_samples samples;
    int error = code_samples_read(&samples, trace);

    if (!error)
        error = hot_code_sum(hot, trace, &samples);
    code_samples_free(&samples);
    return error;
}

static void free_places(hot_places *places)
{
    EACH (place, places)
        free(place->text);
    free(places->items);
}

void hot_code_free(struct hot_code *hot)
{
    free_places(&hot->places);
    free_places(&hot->functions);
}
