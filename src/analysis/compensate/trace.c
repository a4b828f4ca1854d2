#include "analysis/compensate/trace.h"

#include "analysis/compensate/move.h"
#include "analysis/compensate/rewrite.h"
#include "analysis/pass.h"

static int write_files(const struct moved_trace *moved, const char *folder)
{
    const struct trace *trace = moved->trace;
    int error = 0;

    for (uint32_t i = 0; !error && i < trace->processes.count; i++)
        if (trace->processes.items[moved->leaders[i]].partition == partitions.own)
            error = rewrite_process(moved, i, folder);
    return partitions_agree(error ? error : store_error(moved->steps));
}

/* Returns the error of any partition. */
static int move_events(struct moved_trace *moved, struct clocks *clocks, const char *folder,
                       struct compensation_outcome *outcome)
{
    struct mpi_effects effects = {.trace = moved->trace, .folder = folder};
    struct edge_consumer consumer = mpi_effects_consumer(&effects);
    int error = clocks_align(clocks, moved->trace, &consumer);

    if (!error)
        error = partitions_agree(store_error(effects.store));
    if (!error) {
        mpi_effects_find_transfers(&effects);
        error = move_recording(moved, &effects, outcome);
    }
    error = partitions_agree(error ? error : store_error(effects.store));
    mpi_effects_free(&effects);
    return error;
}

int compensate_trace(struct trace *trace, const char *folder, bool lower,
                     struct compensation_outcome *outcome, struct estimate *estimate)
{
    if (is_summary(trace))
        return refuse_summary("compensated");
    struct clocks clocks;
    struct code_samples samples;
    struct moved_trace moved = {
        .trace = trace, .clocks = &clocks, .samples = &samples, .lower = lower};

    /* Samples that cannot be read are no reason to fail: only their own small cost stays in. */
    if (code_samples_read_quietly(&samples, trace)) {
        code_samples_free(&samples);
        samples = (struct code_samples){0};
    }
    if (folder)
        moved.steps = store_open(sizeof(time_step), trace->partition.threads, folder);
    clocks_open(&clocks, trace);
    int error = move_events(&moved, &clocks, folder, outcome);
    if (!error && moved.leaders && folder)
        error = write_files(&moved, folder);
    if (!error)
        PARTITIONS_COLLECT(&moved.findings);
    if (!error && is_root())
        *estimate = estimate_run(trace, &clocks, moved.findings.items);
    store_close(moved.steps);
    moved_trace_free(&moved);
    code_samples_free(&samples);
    clocks_close(&clocks);
    return error;
}
