#include "analysis/compensate/trace.h"

#include "analysis/compensate/moments.h"
#include "analysis/compensate/rewrite.h"
#include "analysis/pass.h"

static int write_files(const struct moving *moving, const char *folder, struct outcome *outcome)
{
    const struct trace *trace = moving->trace;
    struct progress_of_shares progress = {0};

    for (uint32_t i = 0; !progress.error && i < trace->processes.count; i++) {
        if (trace->processes.items[moving->leaders[i]].share != shares.own)
            continue;
        progress.earliest = least(progress.earliest, -moved_end_of(moving, i));
        progress.error = folder ? rewrite_process(moving, i, folder) : 0;
    }
    progress.error = progress.error || !folder ? progress.error : store_error(moving->steps);
    shares_exchange(&progress);
    outcome->before = (double)moving->clocks->end;
    outcome->after = 0 - progress.earliest;
    return progress.error;
}

/* Returns the error of any share. */
static int move_events(struct moving *moving, struct clocks *clocks, const char *folder,
                       struct outcome *outcome)
{
    struct notes notes = {.trace = moving->trace, .folder = folder};
    struct edge_consumer consumer = notes_consumer(&notes);
    int error = clocks_align(clocks, moving->trace, &consumer);

    if (!error && !(error = shares_agree(store_error(notes.store)))) {
        notes_find_transfers(&notes);
        error = moments_move(moving, &notes, outcome);
    }
    error = shares_agree(error ? error : store_error(notes.store));
    notes_free(&notes);
    return error;
}

int compensate_trace(struct trace *trace, const char *folder, bool lower, struct outcome *outcome)
{
    if (is_summary(trace))
        return refuse_summary("compensated");
    struct clocks clocks;
    struct moving moving = {.trace = trace, .clocks = &clocks, .lower = lower};

    if (folder)
        moving.steps = store_open(sizeof(time_step), trace->share.threads, folder);
    clocks_open(&clocks, trace);
    int error = move_events(&moving, &clocks, folder, outcome);
    if (!error && moving.leaders)
        error = write_files(&moving, folder, outcome);
    store_close(moving.steps);
    moving_free(&moving);
    clocks_close(&clocks);
    return error;
}
