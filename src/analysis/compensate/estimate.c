/* The run's gain is the least, over all paths through it, of the costs on the path plus its
 * slack. So if all costs are wrong by some fraction, the gain is wrong by at most that fraction,
 * and the interval needs no second run of the engine. */
#include "analysis/compensate/estimate.h"

#include <assert.h>

#include "analysis/compensate/gain.h"

/* Fractions of the run. */
#define UNSEEN 0.025    /* what no trace shows: samples, tare's loading, the layout of memory */
#define DISTURBED 0.015 /* how much more many probes change the speed of the program's own code */
#define NOTICEABLE 0.03 /* a smaller doubt gets no caveat */

#define DISTURBED_OF_GAIN 0.25 /* DISTURBED is at most this fraction of the gain */
#define STALL_DOUBT 0.1        /* a fraction of a stall, which also leaves the caches cold */

/* Hooks that take longer than the program's own work overlap each other, and may have cost less:
 * by this fraction of the difference. */
#define DENSE_HOOKS_DOUBT 0.25

/* Hooks that take longer than half of that work leave too little of it to overlap with, and may
 * have cost more: by this fraction of the difference. */
#define UNHIDDEN_HOOKS_DOUBT 0.75

/* What a thread or a process costs outside its trace, in times its first stall. */
#define UNTIMED_OF_START 2

const char *caveat_text(enum caveat caveat)
{
    static const char *const texts[CAVEATS] = {
        [CAVEAT_INSTRUMENTED] = "the compiler's instrumentation has changed the code, so this is "
                                "the time of the same binary with empty hooks",
        [CAVEAT_SHORT_REGIONS] =
            "many regions are hardly longer than their probes, or shorter, "
            "and the processor overlaps the two in ways that cannot be measured",
        [CAVEAT_TIMERS] = "the program's course depends on time: threads sleep or time out, and "
                          "without tare they might have done so more or less often",
        [CAVEAT_COMPETITION] = "the program's course depends on time: without tare, its polls, "
                               "locks, tasks or shared loops might have gone another way",
        [CAVEAT_UNSEEN_WAITS] =
            "there may be waits that the trace does not show, as on a semaphore "
            "or in one-sided MPI, and those keep their length",
        [CAVEAT_QUEUES] = "a receiver would have caught up with its sender; if a full queue had "
                          "held that back, the estimate is too high",
        [CAVEAT_PROCESSORS] = "threads had to share processors, and might have taken other turns",
        [CAVEAT_PROCESSES] = "processes have run side by side, and the trace does not say which "
                             "has waited for which",
        [CAVEAT_STARTS] = "threads or processes are short, and what tare costs before their first "
                          "event and after their last stays in",
        [CAVEAT_LEFT_OUT] =
            "not all calls are in the trace, and the cost of the others may stay in",
        [CAVEAT_OLD_COSTS] = "an earlier release has recorded this, and stored only the cost of a "
                             "bare probe"};

    assert(caveat < CAVEATS);
    return texts[caveat];
}

void caveats_tell(FILE *out, unsigned caveats)
{
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (caveats >> caveat & 1)
            fprintf(out, "Caveat: %s.\n", caveat_text(caveat));
}

/* Sums over the processes, but for `doubts` and `competing`, which are the most of one. */
static struct process_findings sum_of(const struct trace *trace,
                                      const struct process_findings *findings)
{
    struct process_findings sum = {0};
    double start_of_ranks = 0; /* they start side by side, so only the longest counts */

    for (const struct process_findings *part = findings; part < findings + trace->processes.count;
         part++) {
        for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++)
            bounded_ns_add(&sum.costs[cost_source], part->costs[cost_source], 1);
        for (enum uncertainty doubt = 0; doubt < UNCERTAINTIES; doubt++) {
            sum.doubts[doubt].less = fmax(sum.doubts[doubt].less, part->doubts[doubt].less);
            sum.doubts[doubt].more = fmax(sum.doubts[doubt].more, part->doubts[doubt].more);
        }
        sum.exact_cost += part->exact_cost;
        sum.stretched += part->stretched;
        sum.competing = fmax(sum.competing, part->competing);
        if (trace->processes.items[part - findings].header.rank < 0)
            sum.start_cost += part->start_cost;
        else
            start_of_ranks = fmax(start_of_ranks, part->start_cost);
        sum.has_tasks |= part->has_tasks;
        sum.lacks_whole_costs |= part->lacks_whole_costs;
    }
    sum.start_cost += start_of_ranks;
    return sum;
}

static double width_of(struct bounded_ns doubt)
{
    return doubt.less + doubt.more;
}

static struct bounded_ns all_costs(const struct process_findings *sum)
{
    struct bounded_ns all = {.ns = sum->exact_cost,
                             .less = sum->stretched / 2,
                             .more = STALL_DOUBT * sum->exact_cost + sum->stretched / 2};

    for (enum cost_source cost_source = 0; cost_source < COST_SOURCES; cost_source++)
        bounded_ns_add(&all, sum->costs[cost_source], 1);
    return all;
}

/* The interval reaches at least this far to each side. A run with few probes is hardly disturbed.
 */
static double least_doubt(double compensated, double gain)
{
    return UNSEEN * compensated + fmin(DISTURBED * compensated, DISTURBED_OF_GAIN * gain);
}

/* The gain is in doubt by itself, and again by the fraction to which the costs are. The doubts
 * about costs were measured on whole runs, so they include the least doubt. */
static struct estimate with_interval(double duration, struct bounded_ns gain,
                                     struct bounded_ns costs)
{
    double compensated = duration - gain.ns;
    double min_doubt = least_doubt(compensated, gain.ns);
    double fraction_less = costs.ns > 0 ? costs.less / costs.ns : 0;
    double fraction_more = costs.ns > 0 ? costs.more / costs.ns : 0;
    double largest_gain = fmin(gain.ns + gain.more, costs.ns);
    double low = compensated - gain.more - fmax(fraction_more * largest_gain, min_doubt);
    double high = compensated + gain.less + fmax(fraction_less * gain.ns, min_doubt);

    return (struct estimate){.traced = duration,
                             .compensated = compensated,
                             .low = fmax(low, 0),
                             .high = fmin(high, (1 + UNSEEN) * duration)};
}

struct estimate estimate_run(const struct trace *trace, const struct clocks *clocks,
                             const struct process_findings *findings)
{
    struct process_findings sum = sum_of(trace, findings);
    struct run_gain run = run_gain_of(trace, clocks, findings);
    struct bounded_ns costs = all_costs(&sum), hooks = sum.costs[COST_OF_FUNCTIONS],
                      gain = run.gain;
    double on_path =
        costs.ns > 0 ? gain.ns / costs.ns : 0; /* the fraction of costs that is gained */
    double of_starts = UNTIMED_OF_START * sum.start_cost, of_hooks = on_path * hooks.ns;

    for (enum uncertainty doubt = 0; doubt < UNCERTAINTIES; doubt++)
        bounded_ns_add(&gain, sum.doubts[doubt], 1);
    double own_work = run.duration - gain.ns;
    gain.more += of_starts + UNHIDDEN_HOOKS_DOUBT * fmax(of_hooks - own_work / 2, 0);
    gain.less += DENSE_HOOKS_DOUBT * fmax(of_hooks - own_work, 0);
    struct estimate estimate = with_interval(run.duration, gain, costs);
    double noticeable = NOTICEABLE * estimate.compensated;
    double of_regions = on_path * (sum.costs[COST_OF_PROBES].more + fmax(hooks.less, hooks.more));
    double of_probes = on_path * (costs.ns - sum.exact_cost);
    bool applies[CAVEATS] = {
        [CAVEAT_INSTRUMENTED] = hooks.ns > 0,
        [CAVEAT_SHORT_REGIONS] = of_regions > noticeable || of_probes > estimate.compensated,
        [CAVEAT_TIMERS] = width_of(sum.doubts[UNCERTAIN_TIMERS]) > noticeable,
        [CAVEAT_COMPETITION] =
            sum.has_tasks ||
            fmax(sum.competing, width_of(sum.doubts[UNCERTAIN_COMPETITION])) > noticeable,
        [CAVEAT_UNSEEN_WAITS] = width_of(sum.doubts[UNCERTAIN_UNSEEN_WAITS]) > noticeable,
        [CAVEAT_QUEUES] = width_of(sum.doubts[UNCERTAIN_QUEUES]) > noticeable,
        [CAVEAT_PROCESSORS] =
            on_path * sum.stretched + width_of(sum.doubts[UNCERTAIN_PROCESSORS]) > noticeable,
        [CAVEAT_STARTS] = of_starts > noticeable,
        [CAVEAT_PROCESSES] = width_of(run.gain) > noticeable,
        [CAVEAT_LEFT_OUT] = sum.doubts[UNCERTAIN_LEFT_OUT].more > 0,
        [CAVEAT_OLD_COSTS] = sum.lacks_whole_costs};

    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (applies[caveat])
            estimate.caveats |= 1u << caveat;
    return estimate;
}
