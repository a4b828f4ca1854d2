/* Prints each edge of a trace's POSIX threads: cause, waiter, partner and region. The partner is
 * "none" or "unknown" where there is none. Fails on an edge whose times are out of order. */
#include <stdio.h>
#include <string.h>

#include "analysis/edges/threads.h"
#include "analysis/pass.h"

static void print_thread(const struct trace *trace, struct point point)
{
    const char *label = trace->threads.items[thread_of(point)].label;

    printf(" %.*s", (int)strcspn(label, " "), label);
}

static void print_edge(void *context, const struct edge *edge)
{
    static const char *const causes[] = {"start", "join", "mutex", "condition", "barrier"};
    const struct trace *trace = context;

    if (edge->lost > edge->waited || edge->partner.time > edge->end.time ||
        (edge->lost > 0 && edge->start.time + edge->lost != edge->partner.time))
        exit(3);
    printf("%s", causes[edge->cause - WAIT_START]);
    print_thread(trace, edge->end);
    if (is_known(edge->partner))
        print_thread(trace, edge->partner);
    else
        printf(edge->lacks_partner ? " unknown" : " none");
    printf(" %.0f %.0f %s\n", edge->lost, edge->waited,
           edge->name == TRACE_NO_NAME ? "" : trace->names.items[edge->name].text);
}

static void add_event(void *threads, const struct trace_event *event)
{
    threads_add(threads, event);
}

int main(int argc, char **argv)
{
    struct trace *trace;

    if (argc != 2 || trace_open(argv[1], &trace) != 0)
        return 2;
    for (uint32_t i = 0; i < trace->processes.count; i++) {
        struct edge_consumer consumer = {trace, .edge = print_edge};
        struct threads threads = {.trace = trace, .process = i, .consumer = &consumer};
        struct trace_selection own = {THREADS_READ_TYPES, .processes = &i, .process_count = 1};
        if (trace_pass(trace_read(trace, own), add_event, &threads) != 0)
            return 2;
        threads_free(&threads);
    }
    trace_close(trace);
}
