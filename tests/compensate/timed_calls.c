/* timed_calls DIR: for each adapter, the calls that the trace gives a cost for. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/pass.h"

static void add_calls(void *sums, const struct trace_event *event)
{
    struct trace_whole_cost cost;

    if (!PAYLOAD(event, &cost))
        return;
    for (int i = 0; i < TRACE_ADAPTERS; i++)
        ((uint64_t *)sums)[i] += cost.adapters[i].milliticks ? cost.adapters[i].calls : 0;
}

int main(int argc, char **argv)
{
    uint64_t calls[TRACE_ADAPTERS] = {0};
    struct trace_selection costs = {.types = TRACE_TYPE(TRACE_COST)};
    struct trace *trace;

    if (argc != 2 || trace_open(argv[1], &trace) ||
        trace_pass(trace_read(trace, costs), add_calls, calls))
        return 1;
    for (int i = 0; i < TRACE_ADAPTERS; i++)
        printf("%" PRIu64 "\n", calls[i]);
    trace_close(trace);
    return 0;
}
