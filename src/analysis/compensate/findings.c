#include "analysis/compensate/findings.h"

/* These have covered what was seen in real programs. The shares are of a process's life. */
#define LEFT_OUT_PROBES 5 /* what a begin or an end that is only counted adds to its adapter */
#define SHARE_OF_BUDGET 0.1
#define SHARE_OF_SWITCHES 0.7 /* for hooks and probes that are filtered, paused or switched off */
#define SHARE_OF_TURNS 0.2    /* for the switches between threads that share processors */
#define SHARE_OF_TASKS 0.8    /* of the gain */

/* Of the threads of a process. */
struct overview {
    struct {
        double cost, timed_out, given_up, lead, caught_up, left_out;
    } most; /* of one */
    struct {
        double ready, cost, team_cost, members;
    } sum;
};

/* A little waiting for a processor is that of waking up, which does not grow with the work. */
static double stretch_of(const struct thread_placement *placement)
{
    return placement->ready > 0.1 * placement->life && !has_hardly_run(placement)
               ? 1 + placement->ready / placement->ran
               : 1;
}

void findings_open(const struct trace *trace, const struct trace_process *process,
                   struct thread_findings *threads)
{
    struct thread_placement *placements = NEW(struct thread_placement, process->thread_count);

    placements_read(trace, process, placements);
    for (uint32_t i = 0; i < process->thread_count; i++)
        threads[process->first_thread + i] = (struct thread_findings){
            ledger_for(trace, process), placements[i], .stretch = stretch_of(&placements[i])};
    free(placements);
}

/* Returns all its costs. */
static double add_thread(struct findings *findings, const struct thread_findings *thread)
{
    double all = thread->exact_cost;

    for (enum payer payer = 0; payer < PAYERS; payer++) {
        struct doubted cost = ledger_total(&thread->ledger, payer);
        doubted_add(&findings->costs[payer], cost, thread->stretch);
        all += cost.ns * thread->stretch;
        findings->stretched += cost.ns * (thread->stretch - 1);
    }
    findings->exact_cost += thread->exact_cost;
    findings->ran += fmax(thread->placement.ran, 0);
    findings->competing = fmax(findings->competing, thread->competing);
    findings->start_cost += thread->start_cost;
    findings->has_tasks |= thread->has_tasks;
    findings->lacks_whole_costs |= thread->ledger.region > 0 && !thread->ledger.has_whole_costs;
    return all;
}

static double cost_of_left_out(const struct trace_thread *traced,
                               const struct thread_findings *thread)
{
    double calls = 0, probe = fmax(thread->ledger.record, thread->ledger.region), adapter = probe;

    EACH (tally, &traced->tallies)
        calls += (double)tally->calls;
    for (enum payer payer = 0; payer < PAYERS; payer++)
        adapter = fmax(adapter, thread->ledger.accounts[payer].each.ns);
    double events = 2 * fmax(calls - (double)thread->begins, 0) + (double)traced->dropped;
    return events * (adapter + LEFT_OUT_PROBES * probe);
}

/* By how much the last event of the threads has moved. */
static double gain_of(const struct trace_process *process, const struct thread_findings *threads,
                      const struct lane *lanes, bool with_survivors)
{
    double measured = -INFINITY, moved = -INFINITY;

    for (uint32_t i = 0; i < process->thread_count; i++) {
        if (i == 0 || with_survivors || (threads[i].has_exited && !mostly_sleeps(&threads[i]))) {
            measured = greatest(measured, lanes[i].measured);
            moved = greatest(moved, lanes[i].moved);
        }
    }
    return measured > -INFINITY ? measured - moved : 0;
}

/* Mostly the first thread ends the process, and waits neither for sleepers nor for the threads that
 * survive until then. If those have gained more, it has slept: for them, or for a fixed time. */
static void find_gain(struct findings *findings, const struct trace_process *process,
                      const struct thread_findings *threads, const struct lane *lanes)
{
    double of_first = gain_of(process, threads, lanes, false);

    findings->gain = fmax(of_first, gain_of(process, threads, lanes, true));
    findings->doubts[UNKNOWN_TIMERS].less = findings->gain - of_first;
}

/* A rank sleeps while its launcher starts the others. */
static double unseen_sleep(const struct trace_process *process, const struct thread_findings *first)
{
    const struct thread_placement *placement = &first->placement;

    if (process->header.rank >= 0)
        return 0;
    return fmax(placement->life - placement->ran - placement->ready - first->waited, 0);
}

/* A budget switches functions off, but their hooks are still called. */
static double uncounted_share(const struct trace_process *process, bool has_functions)
{
    bool has_budget = process->header.flags & FILE_BUDGETED;

    if (trace_was_paused(process) || process->header.control & CONTROL_KINDS ||
        trace_property(process, TRACE_FUNCTIONS) || (has_budget && has_functions))
        return SHARE_OF_SWITCHES;
    return has_budget ? SHARE_OF_BUDGET : 0;
}

/* Where a thread's costs have not come off the end, the question is whether they would have. A team
 * that shares out its work as it goes gains its members' mean. */
static void find_doubts(struct findings *findings, const struct trace_process *process,
                        struct overview all, bool misses_waits)
{
    struct doubted *doubts = findings->doubts;
    double life = (double)(process->end - process->start), gain = findings->gain;
    double missed = fmax(all.most.cost - gain, 0),
           of_tasks = findings->has_tasks ? SHARE_OF_TASKS * gain : 0;
    double of_team = all.sum.members ? all.sum.team_cost / all.sum.members - gain : 0;

    doubts[UNKNOWN_TIMERS].less = fmax(doubts[UNKNOWN_TIMERS].less, fmin(all.most.lead, gain));
    doubts[UNKNOWN_TIMERS].more = fmin(missed, all.most.timed_out);
    doubts[UNKNOWN_COMPETITION].more =
        fmax(fmin(missed, all.most.given_up), fmax(of_team, of_tasks));
    doubts[UNKNOWN_UNSEEN_WAITS].more =
        misses_waits ? missed + gain : fmin(fmax(all.sum.cost - gain, 0), findings->asleep);
    doubts[UNKNOWN_QUEUES].more = fmin(missed, all.most.caught_up);
    if (all.sum.ready > fmax(life, findings->ran) / 4)
        doubts[UNKNOWN_PROCESSORS].more = SHARE_OF_TURNS * life;
    doubts[UNKNOWN_LEFT_OUT].more =
        all.most.left_out +
        uncounted_share(process, findings->costs[PAYER_FUNCTIONS].ns > 0) * life;
}

struct findings findings_of(const struct trace *trace, const struct trace_process *process,
                            const struct thread_findings *threads, const struct lane *lanes)
{
    struct findings findings = {0};
    struct overview all = {0};

    if (!process->thread_count)
        return findings;
    threads += process->first_thread;
    lanes += process->first_thread;
    find_gain(&findings, process, threads, lanes);
    findings.asleep = unseen_sleep(process, threads);
    for (uint32_t i = 0; i < process->thread_count; i++) {
        const struct thread_findings *thread = &threads[i];
        double cost = add_thread(&findings, thread);
        all.most.cost = fmax(all.most.cost, cost);
        all.most.timed_out = fmax(all.most.timed_out, thread->timed_out);
        all.most.given_up = fmax(all.most.given_up, lanes[i].given_up);
        all.most.caught_up = fmax(all.most.caught_up, lanes[i].caught_up);
        all.most.lead = fmax(all.most.lead, thread->joins_sleeper ? lanes[i].lead : 0);
        all.most.left_out =
            fmax(all.most.left_out,
                 cost_of_left_out(&trace->threads.items[process->first_thread + i], thread));
        all.sum.ready += fmax(thread->placement.ready, 0);
        all.sum.cost += cost;
        all.sum.team_cost += thread->is_in_team ? cost : 0;
        all.sum.members += thread->is_in_team;
    }
    find_doubts(&findings, process, all, threads->misses_waits);
    return findings;
}
