/* The tables of OpenMP and MPI. */
#include "analysis/clocks.h"
#include "analysis/openmp.h"
#include "analysis/report/report.h"
#include "analysis/waits.h"
#include "format/openmp.h"

static ranking worst_first(const struct report *report, bool barriers)
{
    ranking order = {0};

    for (uint32_t i = 0; i < report->trace->names.count; i++)
        if (report->teams[i].calls > 0 &&
            barriers == (report->trace->names.items[i].kind == KIND_OMP_SYNC))
            *PUSH(&order) = (struct ranked){i, report->teams[i].imbalance};
    rank_heaviest_first(&order);
    return order;
}

static double imbalance_percent(const struct team_profile *team)
{
    return team->slowest != 0 ? 100 * team->imbalance / team->slowest : 0;
}

static bool has_switched_off_waits(const struct trace *trace)
{
    return has_switched_off(trace, KIND_OMP_SYNC) || has_switched_off(trace, KIND_OMP_TASK);
}

/* Without the waits, all of a thread's part would pass for work. */
static bool has_waits(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.control & 1 << KIND_OMP_SYNC)
            return false;
    return !has_switched_off_waits(trace);
}

void print_teams(const struct report *report, struct page *page)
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
    static const struct team_profile unknown = {.work = NAN,
                                                .barrier_wait = NAN,
                                                .other_wait = NAN,
                                                .runtime = NAN,
                                                .slowest = NAN,
                                                .imbalance = NAN};
    ranking order = worst_first(report, false);
    bool is_split = has_waits(report->trace);

    table_begin(
        page, "openmp",
        "Parallel regions, worst imbalance first (work, waits and runtime are summed over threads)",
        columns);
    EACH (row, &order) {
        const struct team_profile *team = &report->teams[row->index],
                                  *split = is_split && !team->misses_time ? team : &unknown;
        ROW(page, WORDS(report->trace->names.items[row->index].text), FIGURE(team->calls),
            FIGURE(team->threads), FIGURE(team->elapsed), FIGURE(split->work),
            FIGURE(split->barrier_wait), FIGURE(split->other_wait), FIGURE(split->runtime),
            FIGURE(split->imbalance), FIGURE(imbalance_percent(split)),
            ESTIMATE_CELL(team->is_estimate));
    }
    table_end(page);
    free(order.items);
}

void print_barriers(const struct report *report, struct page *page)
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

    table_begin(page, "barriers", "Barriers", columns);
    EACH (row, &order) {
        const struct team_profile *team = &report->teams[row->index];
        ROW(page, WORDS(report->trace->names.items[row->index].text), FIGURE(rint(team->calls)),
            FIGURE(team->work), FIGURE(team->barrier_wait), FIGURE(team->imbalance),
            FIGURE(imbalance_percent(team)), ESTIMATE_CELL(team->is_estimate));
    }
    table_end(page);
    free(order.items);
}

void print_over_ranks(const struct report *report, struct page *page)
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
        if (profile->names[i].ranks && !profile->partial[i] &&
            !openmp_is_untimed(report->trace->names.items[i].text, profile->names[i].rank_max))
            *PUSH(&order) = (struct ranked){i, (double)profile->names[i].rank_max};
    rank_heaviest_first(&order);
    table_begin(page, "over_ranks", "Total time per rank", columns);
    EACH (row, &order) {
        const struct name_profile *name = &profile->names[row->index];
        ROW(page, WORDS(report->trace->names.items[row->index].text),
            FIGURE(name->ranks < profile->ranks ? 0 : name->rank_min),
            FIGURE((double)name->rank_sum / profile->ranks), FIGURE(name->rank_max),
            FIGURE(name->slowest_rank), ESTIMATE_CELL(name->regions.is_estimate));
    }
    table_end(page);
    free(order.items);
}

/* Where some waits cannot be seen, 0 says nothing. */
static long double wait_figure(const struct waits *waits, enum wait_cause cause)
{
    return waits->partial[cause] && !waits->ns[cause] ? NAN : (long double)waits->ns[cause];
}

void print_ranks(const struct report *report, struct page *page)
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
                                            {0}};
    const struct trace *trace = report->trace;
    struct waits *waits = waits_of(&report->exchange, trace);

    table_begin(page, "ranks", "Ranks: waiting time, and clocks against rank 0", columns);
    EACH (process, &trace->processes) {
        const struct waits *own = &waits[process - trace->processes.items];
        bool measured = clock_is_measured(trace, process),
             aligned = clock_is_aligned(trace, process);
        if (process->header.rank >= 0)
            ROW(page, FIGURE(process->header.rank), WORDS(process->header.host),
                FIGURE(process->end - process->start), FIGURE(wait_figure(own, WAIT_LATE_SENDER)),
                FIGURE(wait_figure(own, WAIT_LATE_RECEIVER)),
                FIGURE(wait_figure(own, WAIT_COLLECTIVE)),
                FIGURE(aligned ? (long double)process->clock_offset_ns : NAN),
                FIGURE(aligned ? (long double)process->clock_uncertainty_ns : NAN),
                FIGURE(measured || process->clock_drift ? 1e6 * process->clock_drift + 0.0 : NAN));
    }
    table_end(page);
    free(waits);
}

void print_missing_ranks(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"first_rank", "from rank", COLUMN_NUMBER, false},
                                            {"last_rank", "to rank", COLUMN_NUMBER, false},
                                            {"ranks", "in a job of", COLUMN_NUMBER, false},
                                            {0}};

    table_begin(page, "missing_ranks", "Ranks that are not in the trace", columns);
    EACH (missing, &report->trace->missing)
        ROW(page, FIGURE(missing->first), FIGURE(missing->last), FIGURE(missing->ranks));
    table_end(page);
}

struct traffic {
    int32_t sender, receiver;
    uint64_t messages, bytes, unmatched;
};

static int by_ranks(const void *left, const void *right)
{
    const struct traffic *a = left, *b = right;

    return a->sender != b->sender ? COMPARE(a->sender, b->sender)
                                  : COMPARE(a->receiver, b->receiver);
}

struct matrix {
    ARRAY(struct traffic) pairs;
    struct tare_map indexes;
};

static void add_traffic(struct matrix *matrix, struct traffic more)
{
    uint64_t *index = map_at(&matrix->indexes, more.sender, more.receiver);

    *index = *index ? *index : matrix->pairs.count + 1;
    struct traffic *pair = AT(&matrix->pairs, *index - 1);
    *pair = (struct traffic){more.sender, more.receiver, pair->messages + more.messages,
                             pair->bytes + more.bytes, pair->unmatched + more.unmatched};
}

/* The matrix's entries that are not zero, since most are. */
void print_traffic(const struct report *report, struct page *page)
{
    static const struct column columns[] = {
        {"sender", "from", COLUMN_NUMBER, false},         {"receiver", "to", COLUMN_NUMBER, false},
        {"messages", "messages", COLUMN_NUMBER, false},   {"bytes", "bytes", COLUMN_BYTES, false},
        {"unmatched", "unmatched", COLUMN_NUMBER, false}, {0}};
    const struct trace *trace = report->trace;
    struct matrix matrix = {0};
    bool is_matched = !is_summary(trace);

    EACH (message, &report->exchange.messages)
        if (!is_cancelled(message))
            add_traffic(&matrix, (struct traffic){message->sender, message->receiver, 1,
                                                  message->bytes, is_unmatched(message)});
    EACH (thread, &trace->threads)
        EACH (sent, &thread->traffic)
            add_traffic(&matrix,
                        (struct traffic){trace->processes.items[thread->process].header.rank,
                                         sent->peer, sent->messages, sent->bytes, 0});
    SORT(&matrix.pairs, by_ranks);
    table_begin(page, "traffic", "Traffic matrix of point-to-point messages", columns);
    EACH (pair, &matrix.pairs)
        ROW(page, FIGURE(pair->sender), FIGURE(pair->receiver), FIGURE(pair->messages),
            FIGURE(pair->bytes),
            {pair->unmatched ? NULL : "", is_matched ? (long double)pair->unmatched : NAN, 0});
    table_end(page);
    free(matrix.pairs.items);
    tare_map_free(&matrix.indexes);
}
