/* stalls DIR NAME: of one thread's stalls, the number inside calls of NAME, and the others'. */
#include <stdio.h>
#include <string.h>

#include "analysis/pass.h"

struct stalls {
    struct trace *trace;
    const char *name;
    bool is_in_call;
    int inside, outside;
};

static void add_event(void *context, const struct trace_event *event)
{
    struct stalls *stalls = context;

    if (event->type == TRACE_STALL && stalls->is_in_call)
        stalls->inside++;
    else if (event->type == TRACE_STALL)
        stalls->outside++;
    else if (strcmp(stalls->trace->names.items[event->name].text, stalls->name) == 0)
        stalls->is_in_call = event->type == TRACE_BEGIN;
}

int main(int argc, char **argv)
{
    struct trace_selection selection = {.types = REGION_TYPES | TRACE_TYPE(TRACE_STALL)};
    struct stalls stalls = {0};

    if (argc != 3 || trace_open(argv[1], &stalls.trace))
        return 1;
    stalls.name = argv[2];
    int error = trace_pass(trace_read(stalls.trace, selection), add_event, &stalls);
    printf("%d %d\n", stalls.inside, stalls.outside);
    trace_close(stalls.trace);
    return error != 0;
}
