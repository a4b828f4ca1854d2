/* Sorts ranks into MPI jobs, and finds those that left no file. */
#include <assert.h>
#include <stdlib.h>

#include "format/mpi.h"
#include "format/reader/private.h"

struct mpi_job {
    int32_t ranks;
    int32_t next_rank; /* after the highest that has been seen */
};

struct job_table {
    ARRAY(struct mpi_job) jobs;
    struct tare_map turns;   /* name and size, rank -> processes so far */
    struct tare_map numbers; /* name and size, turn -> job + 1 */
};

static bool add_missing(struct trace *trace, uint32_t number, struct mpi_job *job, int32_t before)
{
    if (job->next_rank >= before)
        return true;
    struct trace_missing *missing = ARRAY_APPEND(&trace->missing);
    if (missing)
        *missing = (struct trace_missing){
            .job = number, .ranks = job->ranks, .first = job->next_rank, .last = before - 1};
    return missing;
}

/* Jobs that the launcher names alike have run in turn, so a rank's n-th process is in the n-th. */
static bool add_process(struct job_table *table, struct trace *trace, struct trace_process *process)
{
    const struct trace_header *header = &process->header;
    const char *name = trace_property(process, TRACE_MPI_JOB);
    uint64_t key = tare_hash_text(name ? name : "") + header->ranks;
    uint64_t *turn = tare_map_add(&table->turns, key, header->rank);

    if (!turn)
        return false;
    uint64_t *number = tare_map_add(&table->numbers, key, (*turn)++);
    if (!number)
        return false;
    if (!*number) {
        if (ARRAY_EXTEND(&table->jobs, table->jobs.count + 1))
            return false;
        *number = table->jobs.count;
    }
    assert(table->jobs.items && *number <= table->jobs.count);
    process->job = *number - 1;
    struct mpi_job *job = &table->jobs.items[process->job];
    job->ranks = header->ranks;
    bool added = add_missing(trace, process->job, job, header->rank);
    job->next_rank = header->rank + 1;
    return added;
}

static int by_job_and_rank(const void *left, const void *right)
{
    const struct trace_missing *a = left, *b = right;

    if (a->job != b->job)
        return a->job > b->job ? 1 : -1;
    return a->first - b->first;
}

int reader_find_jobs(struct reader *reader)
{
    struct trace *trace = &reader->trace;
    struct job_table table = {0};
    bool done = true;

    trace->missing.count = 0;
    for (size_t i = 0; done && i < trace->processes.count; i++) {
        struct trace_process *process = &trace->processes.items[i];
        assert(i == 0 || (uint32_t)process[-1].header.rank <= (uint32_t)process->header.rank);
        if (process->header.rank >= 0 && process->header.rank < process->header.ranks)
            done = add_process(&table, trace, process);
    }
    for (size_t i = 0; done && i < table.jobs.count; i++)
        done = add_missing(trace, i, &table.jobs.items[i], table.jobs.items[i].ranks);
    if (trace->missing.count)
        qsort(trace->missing.items, trace->missing.count, sizeof *trace->missing.items,
              by_job_and_rank);
    free(table.jobs.items);
    tare_map_free(&table.turns);
    tare_map_free(&table.numbers);
    return done ? 0 : reader_out_of_memory(reader);
}
