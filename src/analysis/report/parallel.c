/* The tables of OpenMP and MPI. */
#include "analysis/openmp.h"
#include "analysis/report/tables.h"
#include "format/openmp.h"

static ranking worst_first(const struct report *report, bool barriers)
{
    ranking order = {0};

    for (uint32_t i = 0; i < report->trace->names.count; i++)
        if (report->teams[i].figures[TEAM_CALLS] > 0 &&
            barriers == (report->trace->names.items[i].kind == KIND_OMP_SYNC))
            *PUSH(&order) =
                (struct ranked){i, fmax(0, (double)report->teams[i].figures[TEAM_IMBALANCE])};
    rank_heaviest_first(&order);
    return order;
}

static double imbalance_percent(const long double *figures)
{
    return figures[TEAM_SLOWEST] != 0
               ? 100 * (double)figures[TEAM_IMBALANCE] / (double)figures[TEAM_SLOWEST]
               : 0;
}

static bool has_switched_off_waits(const struct trace *trace)
{
    return has_switched_off(trace, KIND_OMP_SYNC) || has_switched_off(trace, KIND_OMP_TASK);
}

/* Whether the trace has the waits of OpenMP. Without them, all of a thread's time in a team would
 * pass for work. */
static bool has_waits(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.control & 1 << KIND_OMP_SYNC)
            return false;
    return !has_switched_off_waits(trace);
}

void print_teams(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {
        {"name", "region", COLUMN_TEXT, true},
        {"calls", "calls", COLUMN_NUMBER, false},
        {"threads", "threads", COLUMN_NUMBER, false},
        {"elapsed_ns", "elapsed", COLUMN_NS, false},
        {"work_ns", "work", COLUMN_NS, false},
        {"barrier_wait_ns", "barrier wait", COLUMN_NS, false},
        {"other_wait_ns", "other wait", COLUMN_NS, false},
        {"runtime_ns", "runtime", COLUMN_NS, false},
        {"imbalance_ns", "imbalance", COLUMN_NS, false},
        {"imbalance_percent", "of busiest", COLUMN_PERCENT, false},
        ESTIMATE_COLUMN,
        {0}};
    ranking order = worst_first(report, false);
    bool is_split = has_waits(report->trace);

    table_begin(
        writer, "openmp",
        "Parallel regions, worst imbalance first (work, waits and runtime are summed over threads)",
        columns);
    EACH (row, &order) {
        struct team_profile team = report->teams[row->index];
        long double *figures = team.figures;
        for (int i = TEAM_WORK; !is_split && i < TEAM_FIGURES; i++)
            figures[i] = NAN;
        ROW(writer, WORDS(report->trace->names.items[row->index].text), FIGURE(figures[TEAM_CALLS]),
            FIGURE(team.threads), FIGURE(figures[TEAM_ELAPSED]), FIGURE(figures[TEAM_WORK]),
            FIGURE(figures[TEAM_BARRIER_WAIT]), FIGURE(figures[TEAM_OTHER_WAIT]),
            FIGURE(figures[TEAM_RUNTIME] < 0 ? 0 : figures[TEAM_RUNTIME]),
            FIGURE(figures[TEAM_IMBALANCE]), FIGURE(imbalance_percent(figures)),
            ESTIMATE_CELL(team.is_estimate));
    }
    table_end(writer);
    free(order.items);
}

void print_barriers(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {
        {"name", "barrier", COLUMN_TEXT, true},
        {"calls", "calls", COLUMN_NUMBER, false},
        {"work_ns", "work before", COLUMN_NS, false},
        {"wait_ns", "wait", COLUMN_NS, false},
        {"imbalance_ns", "imbalance", COLUMN_NS, false},
        {"imbalance_percent", "of busiest", COLUMN_PERCENT, false},
        ESTIMATE_COLUMN,
        {0}};
    ranking order =
        has_switched_off_waits(report->trace) ? (ranking){0} : worst_first(report, true);

    table_begin(writer, "barriers", "Barriers", columns);
    EACH (row, &order) {
        const long double *figures = report->teams[row->index].figures;
        ROW(writer, WORDS(report->trace->names.items[row->index].text),
            FIGURE(rintl(figures[TEAM_CALLS])), FIGURE(figures[TEAM_WORK]),
            FIGURE(figures[TEAM_BARRIER_WAIT]), FIGURE(figures[TEAM_IMBALANCE]),
            FIGURE(imbalance_percent(figures)),
            ESTIMATE_CELL(report->teams[row->index].is_estimate));
    }
    table_end(writer);
    free(order.items);
}

void print_over_ranks(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                            {"min_ns", "min", COLUMN_NS, false},
                                            {"mean_ns", "mean", COLUMN_NS, false},
                                            {"max_ns", "max", COLUMN_NS, false},
                                            {"max_rank", "on rank", COLUMN_NUMBER, false},
                                            ESTIMATE_COLUMN,
                                            {0}};
    const struct profile *profile = &report->profile;
    ranking order = {0};

    for (uint32_t i = 0; i < report->trace->names.count; i++)
        if (profile->names[i].ranks.count && !profile->partial[i] &&
            !openmp_is_untimed(report->trace->names.items[i].text, profile->names[i].ranks.max))
            *PUSH(&order) = (struct ranked){i, (double)profile->names[i].ranks.max};
    rank_heaviest_first(&order);
    table_begin(writer, "over_ranks", "Total time per rank", columns);
    EACH (row, &order) {
        const struct name_profile *name = &profile->names[row->index];
        ROW(writer, WORDS(report->trace->names.items[row->index].text),
            FIGURE(name->ranks.count < profile->ranks ? 0 : name->ranks.min),
            FIGURE((double)name->ranks.sum / profile->ranks), FIGURE(name->ranks.max),
            FIGURE(name->ranks.slowest), ESTIMATE_CELL(name->regions.is_estimate));
    }
    table_end(writer);
    free(order.items);
}

/* Where some waits cannot be seen, the rest is a lower bound, and 0 says nothing. */
static long double wait_figure(const struct waits *waits, enum wait_cause cause)
{
    return waits->is_thinned || (waits->is_partial[cause] && !waits->ns[cause])
               ? NAN
               : (long double)waits->ns[cause];
}

static struct cell doubt_cell(const struct waits *waits, bool has_clocks)
{
    bool is_estimate = false;

    for (int cause = 0; cause < WAIT_MPI_CAUSES; cause++)
        is_estimate |= waits->is_partial[cause] && !isnan(wait_figure(waits, cause));
    if (!is_estimate)
        return (struct cell)FIGURE_AS("", false);
    return (struct cell)FIGURE_AS(has_clocks ? "at least" : "estimate", true);
}

static void print_rank(const struct report *report, uint32_t index, struct table_writer *writer)
{
    const struct trace_process *process = &report->trace->processes.items[index];
    const struct clock_facts *clock = &report->clocks.facts[index];
    struct waits waits = report->mpi_sums.waits.items[index];
    double drift_ppm = 1e6 * clock->drift + 0.0; /* the sum turns -0 into 0 */

    if (report->clocks.unaligned || process->header.flags & FILE_SUMMARY)
        memset(waits.is_partial, true, sizeof waits.is_partial);
    ROW(writer, FIGURE(process->header.rank), WORDS(process->header.host),
        FIGURE(process->end - process->start), FIGURE(wait_figure(&waits, WAIT_LATE_SENDER)),
        FIGURE(wait_figure(&waits, WAIT_LATE_RECEIVER)),
        FIGURE(wait_figure(&waits, WAIT_COLLECTIVE)),
        FIGURE(clock->is_aligned ? (long double)clock->offset_ns : NAN),
        FIGURE(clock->is_aligned ? (long double)clock->uncertainty_ns : NAN),
        FIGURE(clock->is_measured || clock->drift ? drift_ppm : NAN),
        doubt_cell(&waits, !report->clocks.unaligned));
}

void print_ranks(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"rank", "rank", COLUMN_NUMBER, false},
                                            {.key = "host", .title = "host"},
                                            {"duration_ns", "duration", COLUMN_NS, false},
                                            {"late_sender_ns", "late sender", COLUMN_NS, false},
                                            {"late_receiver_ns", "late receiver", COLUMN_NS, false},
                                            {"collective_wait_ns", "collectives", COLUMN_NS, false},
                                            {"clock_offset_ns", "clock offset", COLUMN_NS, false},
                                            {"clock_uncertainty_ns", "+/-", COLUMN_NS, false},
                                            {"clock_drift_ppm", "drift ppm", COLUMN_NUMBER, false},
                                            {"estimated", "waits", COLUMN_NUMBER, false},
                                            {0}};

    table_begin(writer, "ranks", "Ranks: waiting time, and clocks against rank 0", columns);
    for (uint32_t i = 0; i < report->trace->processes.count; i++)
        if (report->trace->processes.items[i].header.rank >= 0)
            print_rank(report, i, writer);
    table_end(writer);
}

void print_missing_ranks(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"first_rank", "from rank", COLUMN_NUMBER, false},
                                            {"last_rank", "to rank", COLUMN_NUMBER, false},
                                            {"ranks", "in a job of", COLUMN_NUMBER, false},
                                            {0}};

    table_begin(writer, "missing_ranks", "Ranks that are not in the trace", columns);
    EACH (missing, &report->trace->missing)
        ROW(writer, FIGURE(missing->first), FIGURE(missing->last), FIGURE(missing->ranks));
    table_pin_rows(writer);
    table_end(writer);
}

/* The matrix's entries that are not zero, since most are. */
void print_traffic(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {
        {"sender", "from", COLUMN_NUMBER, false},         {"receiver", "to", COLUMN_NUMBER, false},
        {"messages", "messages", COLUMN_NUMBER, false},   {"bytes", "bytes", COLUMN_BYTES, false},
        {"unmatched", "unmatched", COLUMN_NUMBER, false}, {0}};
    bool is_matched = !is_summary(report->trace);

    table_begin(writer, "traffic", "Traffic matrix of point-to-point messages", columns);
    EACH (traffic, &report->mpi_sums.traffic)
        ROW(writer, FIGURE(traffic->sender), FIGURE(traffic->receiver), FIGURE(traffic->messages),
            FIGURE(traffic->bytes),
            FIGURE_AS(traffic->unmatched ? NULL : "",
                      is_matched ? (long double)traffic->unmatched : NAN));
    table_end(writer);
}
