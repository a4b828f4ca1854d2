/* The critical path is the chain of work that never waits. From the end of the run, it follows one
 * thread back to its latest wait, and goes on with the partner of that. */
#include "analysis/causes/graph.h"

#define NO_THREAD UINT32_MAX

struct path_position {
    int64_t time;
    uint32_t thread;
};

/* In a job, only ranks count: a script around them has only waited. */
static struct path_position end_of_run(const struct wait_graph *graph)
{
    const struct trace *trace = graph->trace;
    struct path_position end = {INT64_MIN, NO_THREAD};

    EACH (process, &trace->processes) {
        int64_t time = clocks_time(graph->clocks, process - trace->processes.items, process->end);
        if (process->thread_count && !is_sampler(process) && time > end.time &&
            (process->header.rank >= 0 || !has_ranks(trace)))
            end = (struct path_position){time, process->first_thread};
    }
    return end;
}

static void add_stretch(struct wait_graph *graph, critical_stretches *path, int64_t from,
                        struct path_position until)
{
    add_charge(graph, until.thread,
               (struct charge){.from = from, .until = until.time, .rate = ON_CRITICAL_PATH});
    if (path)
        *PUSH(path) =
            (struct critical_stretch){.from = from, .until = until.time, .thread = until.thread};
}

/* Until it has reached the start, or leaves this partition. */
static void follow(struct wait_graph *graph, critical_stretches *path, struct path_position at)
{
    while (partition_of(graph, at.thread) == partitions.own) {
        uint32_t count = waits_before(graph, at.thread, at.time);
        if (!count) {
            add_stretch(graph, path, thread_began(graph, at.thread), at);
            return;
        }
        struct thread_wait wait = *wait_at(graph, own_row(at.thread), count - 1);
        add_stretch(graph, path, wait.until, at);
        if (wait.partner == NO_PARTNER) {
            *map_at(&graph->unexplained_critical, graph->trace->threads.items[at.thread].process,
                    wait.name) += wait.until - wait.begin;
            at.time = wait.begin;
        } else {
            at = (struct path_position){wait.until, wait.partner};
        }
    }
    SEND_TO(partition_of(graph, at.thread), at);
}

void follow_critical_path(struct wait_graph *graph, critical_stretches *path)
{
    struct path_position at = end_of_run(graph);
    struct progress_of_partitions progress;

    if (at.thread != NO_THREAD && partition_of(graph, at.thread) == partitions.own)
        follow(graph, path, at);
    do {
        progress = (struct progress_of_partitions){0};
        struct packets received = partitions_exchange(&progress);
        if (TAKE(&received, &at))
            follow(graph, path, at);
    } while (progress.is_busy);
}
