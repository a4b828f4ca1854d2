#include "analysis/compensate/trace.h"

#include "analysis/compensate/moments.h"
#include "analysis/compensate/rewrite.h"
#include "analysis/pass.h"

static int write_files(const struct moving *moving, const char *folder)
{
    const struct trace *trace = moving->trace;
    int error = 0;

    for (uint32_t i = 0; !error && i < trace->processes.count; i++)
        if (trace->processes.items[moving->leaders[i]].partition == partitions.own)
            error = rewrite_process(moving, i, folder);
    return partitions_agree(error ? error : store_error(moving->steps));
}

/* Returns the error of any partition. */
static int move_events(struct moving *moving, struct clocks *clocks, const char *folder,
                       struct outcome *outcome)
{
    struct notes notes = {.trace = moving->trace, .folder = folder};
    struct edge_consumer consumer = notes_consumer(&notes);
    int error = clocks_align(clocks, moving->trace, &consumer);

    if (!error && !(error = partitions_agree(store_error(notes.store)))) {
        notes_find_transfers(&notes);
        error = moments_move(moving, &notes, outcome);
    }
    error = partitions_agree(error ? error : store_error(notes.store));
    notes_free(&notes);
    return error;
}

int compensate_trace(struct trace *trace, const char *folder, bool lower, struct outcome *outcome,
                     struct estimate *estimate)
{
    if (is_summary(trace))
        return refuse_summary("compensated");
    struct clocks clocks;
    struct code_samples samples;
    struct moving moving = {.trace = trace, .clocks = &clocks, .samples = &samples, .lower = lower};

    /* Without them, only their own small cost stays in. */
    if (code_samples_read_quietly(&samples, trace)) {
        code_samples_free(&samples);
        samples = (struct code_samples){0};
    }
    if (folder)
        moving.steps = store_open(sizeof(time_step), trace->partition.threads, folder);
    clocks_open(&clocks, trace);
    int error = move_events(&moving, &clocks, folder, outcome);
    if (!error && moving.leaders && folder)
        error = write_files(&moving, folder);
    if (!error)
        PARTITIONS_COLLECT(&moving.findings);
    if (!error && is_root())
        *estimate = estimate_run(trace, &clocks, moving.findings.items);
    store_close(moving.steps);
    moving_free(&moving);
    code_samples_free(&samples);
    clocks_close(&clocks);
    return error;
}
