/* The run's gain is the least, over all paths through it, of the costs on the path and its slack.
 * So if all costs are wrong by a share, the gain is wrong by at most that share, and one replay is
 * enough for the interval. */
#include "analysis/compensate/estimate.h"

#include "analysis/compensate/gain.h"

/* As shares of the run. */
#define UNSEEN 0.025    /* what no trace shows: samples, tare's loading, the layout of memory */
#define NOTICEABLE 0.03 /* a smaller doubt gets no caveat */
#define STALL_DOUBT 0.1 /* of a stall: it also leaves the caches cold */

const char *caveat_text(enum caveat caveat)
{
    static const char *const texts[CAVEATS] = {
        [CAVEAT_INSTRUMENTED] = "the compiler's instrumentation has changed the code, so this is "
                                "the time of the same binary with empty hooks",
        [CAVEAT_SHORT_REGIONS] =
            "many regions are hardly longer than their probes, or shorter, "
            "and the processor overlaps the two in ways that cannot be measured",
        [CAVEAT_TIMEOUTS] = "the program's course depends on time: waits that timed out keep their "
                            "length, though there might have been fewer",
        [CAVEAT_COMPETITION] = "the program's course depends on time: without tare, its polls, "
                               "locks or tasks might have gone another way",
        [CAVEAT_PROCESSORS] = "threads had to share processors, and might have taken other turns",
        [CAVEAT_PROCESSES] = "processes have run side by side, and the trace does not say which "
                             "has waited for which",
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

/* Of the timeouts, only as much as they may have kept a process from gaining. */
static struct findings sum_of(const struct trace *trace, const struct findings *findings)
{
    struct findings sum = {0};

    for (const struct findings *part = findings; part < findings + trace->processes.count; part++) {
        for (enum payer payer = 0; payer < PAYERS; payer++)
            doubted_add(&sum.costs[payer], part->costs[payer], 1);
        sum.exact_cost += part->exact_cost;
        sum.stretched += part->stretched;
        sum.timed_out =
            fmax(sum.timed_out, fmin(part->timed_out, part->most_of_thread - part->gain));
        sum.competing = fmax(sum.competing, part->competing);
        sum.has_tasks |= part->has_tasks;
        sum.lacks_whole_costs |= part->lacks_whole_costs;
    }
    return sum;
}

static bool has_left_out_calls(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.flags & (FILE_THINNED | FILE_BUDGETED) || trace_was_paused(process))
            return true;
    EACH (thread, &trace->threads)
        if (thread->dropped)
            return true;
    return false;
}

struct estimate estimate_run(const struct trace *trace, const struct clocks *clocks,
                             const struct findings *findings)
{
    struct findings sum = sum_of(trace, findings);
    struct run_gain run = run_gain_of(trace, clocks, findings);
    struct doubted all = {sum.exact_cost, sum.stretched / 2,
                          STALL_DOUBT * sum.exact_cost + sum.stretched / 2};
    double compensated = run.duration - run.gain.ns, noticeable = NOTICEABLE * compensated;

    for (enum payer payer = 0; payer < PAYERS; payer++)
        doubted_add(&all, sum.costs[payer], 1);
    double on_path = all.ns > 0 ? run.gain.ns / all.ns : 0;
    double less = hypot(on_path * all.less, UNSEEN * compensated) + run.gain.less;
    double more = hypot(on_path * all.more, UNSEEN * compensated) + run.gain.more + sum.timed_out;
    double of_regions = on_path * (sum.costs[PAYER_PROBES].more + sum.costs[PAYER_FUNCTIONS].more);
    bool applies[CAVEATS] = {[CAVEAT_INSTRUMENTED] = sum.costs[PAYER_FUNCTIONS].ns > 0,
                             [CAVEAT_SHORT_REGIONS] = of_regions > noticeable,
                             [CAVEAT_TIMEOUTS] = sum.timed_out > noticeable,
                             [CAVEAT_COMPETITION] = sum.has_tasks || sum.competing > noticeable,
                             [CAVEAT_PROCESSORS] = on_path * sum.stretched > noticeable,
                             [CAVEAT_PROCESSES] = run.gain.less + run.gain.more > noticeable,
                             [CAVEAT_LEFT_OUT] = has_left_out_calls(trace),
                             [CAVEAT_OLD_COSTS] = sum.lacks_whole_costs};
    struct estimate estimate = {run.duration, compensated, fmax(compensated - more, 0),
                                compensated + less, 0};

    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++)
        estimate.caveats |= (unsigned)applies[caveat] << caveat;
    return estimate;
}
