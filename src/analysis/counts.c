#include "analysis/counts.h"

#include <sys/param.h>

#include "base/names.h"

void counter_table_fill(struct counter_table *table, const struct trace *trace)
{
    struct tare_names names = {0};
    struct trace_counter counter;

    table->process_count = trace->processes.count;
    table->by_process = NEW(__typeof__(*table->by_process), table->process_count);
    EACH (process, &trace->processes) {
        __auto_type indexes = &table->by_process[process - trace->processes.items];
        EACH (property, &process->properties) {
            if (strcmp(property->key, COUNTER_PROPERTY) != 0)
                continue;
            if (indexes->count == REGION_COUNTERS_MAX || !counter_parse(&counter, property->value))
                break;
            int index = tare_names_add(&names, counter.name);
            if (index < 0)
                out_of_memory();
            struct trace_counter *known = AT(&table->counters, index);
            counter.renewal_ns = MAX(counter.renewal_ns, known->renewal_ns);
            *known = counter;
            *PUSH(indexes) = index;
        }
    }
    tare_names_free(&names);
}

void counter_table_free(struct counter_table *table)
{
    for (size_t i = 0; i < table->process_count; i++)
        free(table->by_process[i].items);
    free(table->by_process);
    free(table->counters.items);
}

static uint64_t owner_of(const struct trace *trace, uint32_t thread, enum counter_scope scope)
{
    if (scope == SCOPE_NODE)
        return tare_hash_text(process_of_thread(trace, thread)->header.host);
    return scope == SCOPE_PROCESS ? trace->threads.items[thread].process : thread;
}

/* A name may have several tallies on one thread. */
static void add_thread(struct counts *counts, const struct trace *trace, uint32_t number)
{
    const struct trace_thread *thread = &trace->threads.items[number];
    __auto_type indexes = &counts->table.by_process[thread->process];
    struct tare_map rows = {0}; /* name, counter -> index + 1 */

    EACH (count, &thread->counts) {
        if (count->counter >= indexes->count)
            continue;
        uint32_t counter = indexes->items[count->counter];
        uint64_t *row = map_at(&rows, count->name, counter);
        if (!*row) {
            *PUSH(&counts->threads) = (struct thread_count){
                number,
                owner_of(trace, number, counts->table.counters.items[counter].scope),
                {.name = count->name, .counter = counter}};
            *row = counts->threads.count;
        }
        count_add(&counts->threads.items[*row - 1].count, count);
    }
    tare_map_free(&rows);
}

static bool is_same_row(const struct trace_count *a, const struct trace_count *b)
{
    return a->name == b->name && a->counter == b->counter;
}

static int by_row_owner_and_time(const void *left, const void *right)
{
    const struct thread_count *a = left, *b = right;

    return a->count.name != b->count.name         ? COMPARE(a->count.name, b->count.name)
           : a->count.counter != b->count.counter ? COMPARE(a->count.counter, b->count.counter)
           : a->owner != b->owner                 ? COMPARE(a->owner, b->owner)
           : a->count.first != b->count.first     ? COMPARE(a->count.first, b->count.first)
                                                  : COMPARE(a->thread, b->thread);
}

static void sum_regions(struct counts *counts)
{
    const struct thread_count *row = counts->threads.items, *end = row + counts->threads.count;

    while (row < end) {
        const struct thread_count *first = row++;
        struct trace_count owned = first->count;
        for (; row < end && is_same_row(&row->count, &owned) && row->owner == first->owner; row++)
            count_add_thread(&owned, &row->count,
                             counts->table.counters.items[owned.counter].scope);
        if (first > counts->threads.items && is_same_row(&first[-1].count, &owned))
            count_add(&counts->regions.items[counts->regions.count - 1], &owned);
        else
            *PUSH(&counts->regions) = owned;
    }
}

void counts_read(struct counts *counts, const struct trace *trace)
{
    counter_table_fill(&counts->table, trace);
    if (!counts->table.counters.count)
        return;
    for (uint32_t i = 0; i < trace->share.threads; i++)
        add_thread(counts, trace, trace->share.first_thread + i);
    SHARES_COLLECT(&counts->threads);
    SORT(&counts->threads, by_row_owner_and_time);
    if (counts->threads.count)
        sum_regions(counts);
}

void counts_free(struct counts *counts)
{
    counter_table_free(&counts->table);
    free(counts->threads.items);
    free(counts->regions.items);
}
