/* Sorts ranks into MPI jobs, and finds those that left no file. */
#include <stdlib.h>

#include "format/mpi.h"
#include "format/reader/private.h"

struct job {
    int32_t ranks, next_rank;
};

struct sorting {
    ARRAY(struct job) jobs;
    struct tare_map turns;   /* name and size, rank -> processes so far */
    struct tare_map numbers; /* name and size, turn -> job + 1 */
};

static bool add_missing(struct trace *trace, uint32_t number, struct job *job, int32_t before)
{
    if (job->next_rank >= before)
        return true;
    struct trace_missing *missing = ARRAY_APPEND(&trace->missing);
    if (missing)
        *missing = (struct trace_missing){number, job->ranks, job->next_rank, before - 1};
    return missing;
}

/* Jobs that the launcher names alike have run in turn, so a rank's n-th process is in the n-th. */
static bool add_process(struct sorting *sorting, struct trace *trace, struct trace_process *process)
{
    const struct trace_header *header = &process->header;
    const char *name = trace_property(process, TRACE_MPI_JOB);
    uint64_t key = tare_hash_text(name ? name : "") + header->ranks;
    uint64_t *turn = tare_map_add(&sorting->turns, key, header->rank);
    uint64_t *number = turn ? tare_map_add(&sorting->numbers, key, (*turn)++) : NULL;

    if (number && !*number && ARRAY_EXTEND(&sorting->jobs, sorting->jobs.count + 1) == 0)
        *number = sorting->jobs.count;
    if (!number || !*number || !sorting->jobs.items)
        return false;
    process->job = *number - 1;
    struct job *job = &sorting->jobs.items[process->job];
    job->ranks = header->ranks;
    bool added = add_missing(trace, process->job, job, header->rank);
    job->next_rank = header->rank + 1;
    return added;
}

static int by_job_and_rank(const void *left, const void *right)
{
    const struct trace_missing *a = left, *b = right;

    return a->job != b->job ? (a->job > b->job ? 1 : -1) : a->first - b->first;
}

int reader_find_jobs(struct reader *reader)
{
    struct trace *trace = &reader->trace;
    struct sorting sorting = {0};
    bool done = true;

    trace->missing.count = 0;
    for (size_t i = 0; done && i < trace->processes.count; i++) {
        struct trace_process *process = &trace->processes.items[i];
        if (process->header.rank >= 0 && process->header.rank < process->header.ranks)
            done = add_process(&sorting, trace, process);
    }
    for (size_t i = 0; done && i < sorting.jobs.count; i++)
        done = add_missing(trace, i, &sorting.jobs.items[i], sorting.jobs.items[i].ranks);
    if (trace->missing.count)
        qsort(trace->missing.items, trace->missing.count, sizeof *trace->missing.items,
              by_job_and_rank);
    free(sorting.jobs.items);
    tare_map_free(&sorting.turns);
    tare_map_free(&sorting.numbers);
    return done ? 0 : reader_out_of_memory(reader);
}
