#include "analysis/counter_table.h"

#include <sys/param.h>

#include "base/names.h"

static uint64_t owner_of(const struct trace *trace, const struct trace_process *process,
                         const struct trace_counter *counter)
{
    switch (counter->scope) {
    case SCOPE_NODE: /* odd, so that it is never 0 */
        return (tare_hash_text(process->header.host) + 2 * counter->files) | 1;
    case SCOPE_PROCESS:
        return process - trace->processes.items + 1;
    default:
        return 0;
    }
}

void counter_table_fill(struct counter_table *table, const struct trace *trace)
{
    struct tare_names names = {0};
    struct trace_counter counter;

    table->process_count = trace->processes.count;
    table->by_process = NEW(counter_uses, table->process_count);
    EACH (process, &trace->processes) {
        counter_uses *uses = &table->by_process[process - trace->processes.items];
        EACH (property, &process->properties) {
            if (strcmp(property->key, COUNTER_PROPERTY) != 0)
                continue;
            if (uses->count == REGION_COUNTERS_MAX || !counter_parse(&counter, property->value))
                break;
            uint32_t index = number_of_text(&names, counter.name);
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
