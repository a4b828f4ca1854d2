#include "analysis/counter_table.h"

#include <sys/param.h>

#include "base/names.h"

static uint64_t owner_of(const struct trace *trace, const struct trace_process *process,
                         const struct trace_counter *counter)
{
    if (counter->scope == SCOPE_NODE)
        return (tare_hash_text(process->header.host) + 2 * counter->files) | 1;
    return counter->scope == SCOPE_PROCESS ? process - trace->processes.items + 1 : 0;
}

void counter_table_fill(struct counter_table *table, const struct trace *trace)
{
    struct tare_names names = {0};
    struct trace_counter counter;

    table->process_count = trace->processes.count;
    table->by_process = NEW(__typeof__(*table->by_process), table->process_count);
    EACH (process, &trace->processes) {
        __auto_type uses = &table->by_process[process - trace->processes.items];
        EACH (property, &process->properties) {
            if (strcmp(property->key, COUNTER_PROPERTY) != 0)
                continue;
            if (uses->count == REGION_COUNTERS_MAX || !counter_parse(&counter, property->value))
                break;
            int index = tare_names_add(&names, counter.name);
            if (index < 0)
                out_of_memory();
            struct trace_counter *known = AT(&table->counters, index);
            counter.renewal_ns = MAX(counter.renewal_ns, known->renewal_ns);
            *known = counter;
            *PUSH(uses) = (struct counter_use){index, owner_of(trace, process, &counter)};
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
