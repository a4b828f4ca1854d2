/* The run's gain is the least, over all paths through it, of the costs on the path and its slack.
 * So if all costs are wrong by a share, the gain is wrong by at most that share, and one replay is
 * enough for the interval. */
#include "analysis/compensate/estimate.h"

#include "analysis/compensate/gain.h"

/* As shares of the run. */
#define UNSEEN 0.025    /* what no trace shows: samples, tare's loading, the layout of memory */
#define DISTURBED 0.015 /* how much more many probes change the speed of the program's own code */
#define NOTICEABLE 0.03 /* a smaller doubt gets no caveat */
#define STALL_DOUBT 0.1 /* of a stall: it also leaves the caches cold */

/* Of the time by which hooks outlast the program's own work, since they then overlap each other. */
#define DENSE_HOOKS_DOUBT 0.25

/* Of the time by which they outlast half of it, since too little work may be left to hide them. */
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

    return texts[caveat];
}

void caveats_tell(FILE *out, unsigned caveats)
{
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        if (caveats >> caveat & 1)
            fprintf(out, "Caveat: %s.\n", caveat_text(caveat));
}

/* Of doubts and of competing, it has the most of one process. */
static struct findings sum_of(const struct trace *trace, const struct findings *findings)
{
    struct findings sum = {0};
    double start_of_ranks = 0; /* which start side by side */

    for (const struct findings *part = findings; part < findings + trace->processes.count; part++) {
        for (enum payer payer = 0; payer < PAYERS; payer++)
            doubted_add(&sum.costs[payer], part->costs[payer], 1);
        for (enum unknown doubt = 0; doubt < UNKNOWNS; doubt++) {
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

static double width_of(struct doubted doubt)
{
    return doubt.less + doubt.more;
}

static struct doubted all_costs(const struct findings *sum)
{
    struct doubted all = {sum->exact_cost, sum->stretched / 2,
                          STALL_DOUBT * sum->exact_cost + sum->stretched / 2};

    for (enum payer payer = 0; payer < PAYERS; payer++)
        doubted_add(&all, sum->costs[payer], 1);
    return all;
}

/* A run with few probes is hardly disturbed. */
static double least_doubt(double compensated, double gain)
{
    return UNSEEN * compensated + fmin(DISTURBED * compensated, gain / 4);
}

/* If the gain may be larger, so is its doubt. The doubts about costs were found on whole runs, so
 * they include the least doubt. The interval lies within what is possible. */
static struct estimate with_interval(double duration, struct doubted gain, struct doubted costs)
{
    double compensated = duration - gain.ns, least = least_doubt(compensated, gain.ns);
    double less = costs.ns > 0 ? costs.less / costs.ns : 0,
           more = costs.ns > 0 ? costs.more / costs.ns : 0;
    double low = compensated - gain.more - fmax(more * fmin(gain.ns + gain.more, costs.ns), least),
           high = compensated + gain.less + fmax(less * gain.ns, least);

    return (struct estimate){duration, compensated, fmax(low, 0),
                             fmin(high, (1 + UNSEEN) * duration), 0};
}

struct estimate estimate_run(const struct trace *trace, const struct clocks *clocks,
                             const struct findings *findings)
{
    struct findings sum = sum_of(trace, findings);
    struct run_gain run = run_gain_of(trace, clocks, findings);
    struct doubted costs = all_costs(&sum), hooks = sum.costs[PAYER_FUNCTIONS], gain = run.gain;
    double on_path = costs.ns > 0 ? gain.ns / costs.ns : 0; /* the share of the costs */
    double of_starts = UNTIMED_OF_START * sum.start_cost, of_hooks = on_path * hooks.ns;

    for (enum unknown doubt = 0; doubt < UNKNOWNS; doubt++)
        doubted_add(&gain, sum.doubts[doubt], 1);
    double own_work = run.duration - gain.ns;
    gain.more += of_starts + UNHIDDEN_HOOKS_DOUBT * fmax(of_hooks - own_work / 2, 0);
    gain.less += DENSE_HOOKS_DOUBT * fmax(of_hooks - own_work, 0);
    struct estimate estimate = with_interval(run.duration, gain, costs);
    double noticeable = NOTICEABLE * estimate.compensated;
    double of_regions = on_path * (sum.costs[PAYER_PROBES].more + fmax(hooks.less, hooks.more));
    double of_probes = on_path * (costs.ns - sum.exact_cost);
    bool applies[CAVEATS] = {
        [CAVEAT_INSTRUMENTED] = hooks.ns > 0,
        [CAVEAT_SHORT_REGIONS] = of_regions > noticeable || of_probes > estimate.compensated,
        [CAVEAT_TIMERS] = width_of(sum.doubts[UNKNOWN_TIMERS]) > noticeable,
        [CAVEAT_COMPETITION] =
            sum.has_tasks ||
            fmax(sum.competing, width_of(sum.doubts[UNKNOWN_COMPETITION])) > noticeable,
        [CAVEAT_UNSEEN_WAITS] = width_of(sum.doubts[UNKNOWN_UNSEEN_WAITS]) > noticeable,
        [CAVEAT_QUEUES] = width_of(sum.doubts[UNKNOWN_QUEUES]) > noticeable,
        [CAVEAT_PROCESSORS] =
            on_path * sum.stretched + width_of(sum.doubts[UNKNOWN_PROCESSORS]) > noticeable,
        [CAVEAT_STARTS] = of_starts > noticeable,
        [CAVEAT_PROCESSES] = width_of(run.gain) > noticeable,
        [CAVEAT_LEFT_OUT] = sum.doubts[UNKNOWN_LEFT_OUT].more > 0,
        [CAVEAT_OLD_COSTS] = sum.lacks_whole_costs};

    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        estimate.caveats |= (unsigned)applies[caveat] << caveat;
    return estimate;
}
