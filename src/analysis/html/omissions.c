#include "analysis/html/omissions.h"

#include "analysis/html/boxes.h"

/* Without the waits and the work within them, these would pass for forking and for idling. */
#define TEAM_KINDS (1 << BOX_OPENMP_RUNTIME | 1 << BOX_IDLE)

struct pause_search {
    const struct trace *trace;
    struct omissions *omissions;
    int64_t latest_call; /* the time of the latest event of MPI */
    int64_t end;         /* of the run */
    uint32_t pause_events;
    bool is_paused;
};

static void visit(void *context, const struct trace_event *event)
{
    struct pause_search *search = context;
    struct omissions *omissions = search->omissions;

    if (event->type == TRACE_PAUSED) {
        if (!search->is_paused)
            *PUSH(&omissions->pauses) = (struct pause){search->latest_call, search->end};
        search->is_paused = true;
        search->pause_events++;
    } else if (search->trace->names.items[event->name].kind == KIND_MPI) {
        if (search->is_paused && event->type == TRACE_BEGIN) {
            AT(&omissions->pauses, omissions->pauses.count - 1)->until = event->time;
            search->is_paused = false;
        }
        search->latest_call = event->time;
    }
}

/* A trace has the time of a pause only if that has left out a message. Its header counts the
 * switches, and so tells whether there were others. */
static int find_pauses(struct omissions *omissions, const struct report *report, uint32_t index)
{
    const struct trace_process *process = &report->trace->processes.items[index];
    uint32_t control = process->header.control;
    uint32_t switches = control / CONTROL_EPOCH;
    struct pause_search search = {
        .trace = report->trace, .omissions = omissions, .end = report->clocks.end};
    struct trace_cursor *cursor = must(trace_read_thread(report->trace, process->first_thread,
                                                         REGION_TYPES | TRACE_TYPE(TRACE_PAUSED)));

    if (control & CONTROL_PAUSED) /* the end of the process ends its last pause */
        switches++;
    trace_cursor_correct(cursor, report->clocks.by_process[index]);
    int error = trace_pass(cursor, visit, &search);
    if (2 * search.pause_events < switches || control & CONTROL_KINDS)
        omissions->pauses.count = 0;
    return error;
}

static unsigned doubtful_kinds_of(const struct trace_process *process, unsigned doubts,
                                  bool has_known_pauses)
{
    bool has_other_pauses =
        !has_known_pauses && (trace_was_paused(process) || doubts & DOUBT_PAUSED);

    if (doubts & DOUBT_THREAD_DETAIL)
        return 1 << BOX_OUTSIDE | TEAM_KINDS | 1 << BOX_OPENMP_WORK;
    if (process->header.flags & (FILE_THINNED | FILE_SUMMARY) || has_other_pauses)
        return 1 << BOX_OUTSIDE | TEAM_KINDS;
    return is_sliced(process) ? TEAM_KINDS : 0;
}

int omissions_read(struct omissions *omissions, const struct report *report)
{
    const struct trace *trace = report->trace;
    unsigned *doubts = NEW(unsigned, trace->processes.count);
    int error = 0;

    EACH (uses, &report->profile.uses.processes)
        doubts[uses->process] = uses->doubts;
    for (uint32_t i = 0; !error && i < trace->processes.count; i++) {
        const struct trace_process *process = &trace->processes.items[i];
        if (process->header.rank >= 0 && process->thread_count && trace_was_paused(process))
            error = find_pauses(&omissions[i], report, i);
        omissions[i].doubtful_kinds =
            doubtful_kinds_of(process, doubts[i], omissions[i].pauses.count);
    }
    free(doubts);
    return error;
}
