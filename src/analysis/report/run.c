/* The table of the run as a whole, and what its trace lacks. */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/report/tables.h"
#include "format/code_file.h"

struct run_totals {
    uint64_t processes, threads, dropped;
    uint64_t paused; /* processes */
    uint64_t missing_ranks;
    const char *command;
    bool is_compensated;
};

static struct run_totals sum_up(const struct report *report)
{
    const struct trace *trace = report->trace;
    struct run_totals run = {0};

    EACH (process, &trace->processes) {
        run.dropped += process->header.dropped;
        run.is_compensated |= process->header.flags & FILE_COMPENSATED;
        if (is_sampler(process))
            continue;
        run.processes++;
        run.threads += process->thread_count;
        run.paused += trace_was_paused(process);
        if (!run.command)
            run.command = trace_property(process, "command");
    }
    EACH (thread, &trace->threads)
        run.dropped += thread->dropped;
    EACH (missing, &trace->missing)
        run.missing_ranks += (int64_t)missing->last - missing->first + 1;
    return run;
}

int64_t report_elapsed(const struct report *report, const struct code_facts *sampled)
{
    const struct trace *trace = report->trace;
    int64_t began = 0;

    EACH (process, &trace->processes)
        began = MIN(began, clocks_time(&report->clocks, process - trace->processes.items,
                                       process_began(process)));
    return MAX(report->clocks.end - began, sampled->command_ns);
}

static const char *title_of(const struct run_totals *run, const struct trace *trace)
{
    if (run->is_compensated)
        return "Run, with tare's overhead taken off";
    return is_summary(trace) ? "Run, as a summary" : "Run";
}

static const char *source_of(const struct code_facts *sampled)
{
    if (!sampled->files)
        return NULL;
    if (sampled->by_timers)
        return CODE_FROM_TIMERS;
    return sampled->without_kernel ? CODE_FROM_USER_PERF : CODE_FROM_PERF;
}

void print_run(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{NULL, "duration", COLUMN_NS, false},
                                            {.key = "duration_ns", .type = COLUMN_NS},
                                            {"processes", "processes", COLUMN_NUMBER, false},
                                            {"threads", "threads", COLUMN_NUMBER, false},
                                            {"events", "events", COLUMN_NUMBER, false},
                                            {.key = "dropped", .type = COLUMN_NUMBER},
                                            {"bytes", "size", COLUMN_BYTES, false},
                                            {.key = "command", .title = "command"},
                                            {.key = "elapsed_ns", .type = COLUMN_NS},
                                            {.key = "paused", .type = COLUMN_NUMBER},
                                            {.key = "sampled_by"},
                                            {0}};
    const struct trace *trace = report->trace;
    const struct code_facts *sampled = &report->hot.facts;
    struct run_totals run = sum_up(report);
    int64_t elapsed = report_elapsed(report, sampled);
    bool has_only_samples = !run.processes && sampled->command[0];
    const char *count_text = has_only_samples ? "" : NULL; /* people would take 0 for a result */

    if (has_only_samples)
        run.command = sampled->command;
    table_begin(writer, "run", title_of(&run, trace), columns);
    ROW(writer, FIGURE(elapsed), FIGURE(report->clocks.end), FIGURE_AS(count_text, run.processes),
        FIGURE_AS(count_text, run.threads),
        FIGURE_AS(count_text, is_summary(trace) ? NAN : (long double)report->profile.events),
        FIGURE(run.dropped), FIGURE(trace->bytes + sampled->bytes), WORDS(run.command),
        FIGURE(elapsed), FIGURE(run.paused), WORDS(source_of(sampled)));
    table_pin_rows(writer);
    table_end(writer);
}

char *gaps_text(const struct report *report)
{
    struct run_totals run = sum_up(report);
    const struct {
        uint64_t count;
        const char *one, *several;
    } gaps[] = {
        {run.paused, "process has paused", "processes have paused"},
        {run.dropped, "event was dropped", "events were dropped"},
        {report->hot.facts.lost, "sample or more was dropped", "samples or more were dropped"},
        {run.missing_ranks, "rank is missing", "ranks are missing"}};
    char *text = NULL;

    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        if (!gaps[i].count)
            continue;
        OWNED *before = text;
        text = text_of("%s%s %" PRIu64 " %s",
                       before ? before : "The trace is not whole:", before ? "," : "",
                       gaps[i].count, gaps[i].count == 1 ? gaps[i].one : gaps[i].several);
    }
    return text;
}
