#include "analysis/compensate/findings.h"

/* Limits for costs that a trace does not show. They have covered what was seen in real programs. */
#define LEFT_OUT_PROBES                                                                            \
    5 /* what a begin or an end that is only counted costs beyond its adapter                      \
       */
#define FRACTION_OF_TASKS 0.8 /* of the gain: tasks might have gone to other threads */

/* These limits are fractions of a process's life. */
#define FRACTION_OF_BUDGET 0.1 /* for what a budget leaves out */
#define FRACTION_OF_SWITCHES                                                                       \
    0.7                       /* for hooks and probes that are filtered, paused or switched off */
#define FRACTION_OF_TURNS 0.2 /* for the switches between threads that share processors */

/* Threads count as sharing processors if they have waited for one for this fraction of the time. */
#define THREAD_READY_MIN 0.1
#define PROCESS_READY_MIN 0.25

/* Figures over the threads of a process. */
struct threads_overview {
    struct {
        double cost, timed_out, given_up, overtaken, caught_up, left_out;
    } most; /* of one thread */
    struct {
        double ready, cost, team_cost, members;
    } sum;
};

/* A little waiting for a processor comes from waking up, and does not grow with the work. */
static double stretch_of(const struct thread_placement *placement)
{
    if (placement->ready > THREAD_READY_MIN * placement->life && !has_hardly_run(placement))
        return 1 + placement->ready / placement->ran;
    return 1;
}

void findings_open(const struct trace *trace, const struct trace_process *process,
                   struct thread_findings *threads)
{
    struct thread_placement *placements = NEW(struct thread_placement, process->thread_count);

    placements_read(trace, process, placements);
    for (uint32_t i = 0; i < process->thread_count; i++)
        threads[process->first_thread + i] =
            (struct thread_findings){.thread_costs = thread_costs_for(trace, process),
                                     .placement = placements[i],
                                     .stretch = stretch_of(&placements[i])};
    free(placements);
}

/* Returns the sum of the thread's costs. */
static double add_thread(struct process_findings *findings, const struct thread_findings *thread)
{
    double all = thread->exact_cost;

    for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++) {
        struct bounded_ns cost = thread_costs_total(&thread->thread_costs, cost_source);
        bounded_ns_add(&findings->costs[cost_source], cost, thread->stretch);
        all += cost.ns * thread->stretch;
        findings->stretched += cost.ns * (thread->stretch - 1);
    }
    findings->exact_cost += thread->exact_cost;
    findings->ran += fmax(thread->placement.ran, 0);
    findings->competing = fmax(findings->competing, thread->competing);
    findings->start_cost += thread->start_cost;
    findings->has_tasks |= thread->has_tasks;
    findings->lacks_whole_costs |=
        thread->thread_costs.region > 0 && !thread->thread_costs.has_whole_costs;
    return all;
}

/* At most, for the calls that were only counted and the events that were dropped. */
static double cost_of_left_out(const struct trace_thread *traced,
                               const struct thread_findings *thread)
{
    double probe = fmax(thread->thread_costs.record, thread->thread_costs.region);
    double adapter = probe;
    double calls = 0;

    EACH (tally, &traced->tallies)
        calls += (double)tally->calls;
    for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++)
        adapter = fmax(adapter, thread->thread_costs.by_source[cost_source].each.ns);
    double events = 2 * fmax(calls - (double)thread->begins, 0) + (double)traced->dropped;
    return events * (adapter + LEFT_OUT_PROBES * probe);
}

/* By how much the last event has moved: of all threads, or else of the first and those that it is
 * likely to have waited for. */
static double gain_of(const struct trace_process *process, const struct thread_findings *threads,
                      const struct moved_thread *moved, bool of_all)
{
    double measured_end = -INFINITY, moved_end = -INFINITY;

    for (uint32_t i = 0; i < process->thread_count; i++) {
        if (i == 0 || of_all || (threads[i].has_exited && !mostly_sleeps(&threads[i]))) {
            measured_end = greatest(measured_end, moved[i].measured);
            moved_end = greatest(moved_end, moved[i].moved);
        }
    }
    return measured_end > -INFINITY ? measured_end - moved_end : 0;
}

/* Mostly the first thread ends the process, and waits neither for threads that mostly sleep nor for
 * those that still run then. If these have gained more, it must have slept meanwhile. It may have
 * waited for them or for a fixed time, so the difference is in doubt. */
static void find_gain(struct process_findings *findings, const struct trace_process *process,
                      const struct thread_findings *threads, const struct moved_thread *moved)
{
    double of_first = gain_of(process, threads, moved, false);

    findings->gain = fmax(of_first, gain_of(process, threads, moved, true));
    findings->doubts[UNCERTAIN_TIMERS].less = findings->gain - of_first;
}

/* A rank's does not count, since it sleeps while its launcher starts the others. */
static double unseen_sleep(const struct trace_process *process, const struct thread_findings *first)
{
    const struct thread_placement *placement = &first->placement;

    if (process->header.rank >= 0)
        return 0;
    return fmax(placement->life - placement->ran - placement->ready - first->waited, 0);
}

/* How much of a process's life may have gone to probes that left nothing in the trace. A budget
 * switches functions off, but their hooks are still called. */
static double uncounted_fraction(const struct trace_process *process, bool has_functions)
{
    bool has_budget = process->header.flags & FILE_BUDGETED;

    if (trace_was_paused(process) || process->header.control & CONTROL_KINDS ||
        trace_property(process, TRACE_FUNCTIONS) || (has_budget && has_functions))
        return FRACTION_OF_SWITCHES;
    return has_budget ? FRACTION_OF_BUDGET : 0;
}

/* Some of a thread's costs have not come off the end of the process, since the thread has waited.
 * Each kind of wait leaves a doubt whether it would really have taken them up. A team that hands
 * out its work as it goes would have gained the mean of its members' costs. */
static void find_doubts(struct process_findings *findings, const struct trace_process *process,
                        struct threads_overview all, bool misses_waits)
{
    struct bounded_ns *doubts = findings->doubts;
    double life = (double)(process->end - process->start), gain = findings->gain;
    double missed = fmax(all.most.cost - gain, 0);
    double of_tasks = findings->has_tasks ? FRACTION_OF_TASKS * gain : 0;
    double of_team = all.sum.members ? all.sum.team_cost / all.sum.members - gain : 0;

    doubts[UNCERTAIN_TIMERS].less =
        fmax(doubts[UNCERTAIN_TIMERS].less, fmin(all.most.overtaken, gain));
    doubts[UNCERTAIN_TIMERS].more = fmin(missed, all.most.timed_out);
    doubts[UNCERTAIN_COMPETITION].more =
        fmax(fmin(missed, all.most.given_up), fmax(of_team, of_tasks));
    doubts[UNCERTAIN_UNSEEN_WAITS].more =
        misses_waits ? missed + gain : fmin(fmax(all.sum.cost - gain, 0), findings->asleep);
    doubts[UNCERTAIN_QUEUES].more = fmin(missed, all.most.caught_up);
    if (all.sum.ready > PROCESS_READY_MIN * fmax(life, findings->ran))
        doubts[UNCERTAIN_PROCESSORS].more = FRACTION_OF_TURNS * life;
    doubts[UNCERTAIN_LEFT_OUT].more =
        all.most.left_out +
        uncounted_fraction(process, findings->costs[COST_OF_FUNCTIONS].ns > 0) * life;
}

struct process_findings findings_of(const struct trace *trace, const struct trace_process *process,
                                    const struct thread_findings *threads,
                                    const struct moved_thread *moved)
{
    struct process_findings findings = {0};
    struct threads_overview all = {0};

    if (!process->thread_count)
        return findings;
    threads += process->first_thread;
    moved += process->first_thread;
    find_gain(&findings, process, threads, moved);
    findings.asleep = unseen_sleep(process, threads);
    for (uint32_t i = 0; i < process->thread_count; i++) {
        const struct thread_findings *thread = &threads[i];
        double cost = add_thread(&findings, thread);
        all.most.cost = fmax(all.most.cost, cost);
        all.most.timed_out = fmax(all.most.timed_out, thread->timed_out);
        all.most.given_up = fmax(all.most.given_up, moved[i].given_up);
        all.most.caught_up = fmax(all.most.caught_up, moved[i].caught_up);
        all.most.overtaken =
            fmax(all.most.overtaken, thread->joins_sleeper ? moved[i].overtaken : 0);
        all.most.left_out =
            fmax(all.most.left_out,
                 cost_of_left_out(&trace->threads.items[process->first_thread + i], thread));
        all.sum.ready += fmax(thread->placement.ready, 0);
        all.sum.cost += cost;
        if (thread->is_in_team) {
            all.sum.team_cost += cost;
            all.sum.members++;
        }
    }
    find_doubts(&findings, process, all, threads->misses_waits);
    return findings;
}
