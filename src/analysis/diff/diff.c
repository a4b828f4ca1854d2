#include "analysis/diff/diff.h"

#include <assert.h>
#include <string.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "base/number.h"

/* A smaller loss never fails, so that one interrupt in a tiny region cannot. */
#define LOSS_MIN_NS 1e6
#define LOSS_MIN_FRACTION 0.01 /* of a measure's available time */

static void warn_of_setting(enum setting setting, const char *path, uint32_t value,
                            const char *other_path, uint32_t other_value)
{
    static const char *const words[SETTING_COUNT] = {
        [SETTING_RANKS] = "ranks",
        [SETTING_THREADS] = "threads",
        [SETTING_SUMMARY] = "only a summary",
        [SETTING_BUDGET] = "a budget",
        [SETTING_SAMPLES] = "samples of its code, so functions are not compared",
        [SETTING_KERNEL_SAMPLES] = "samples of the kernel by itself",
        [SETTING_COUNTERS] = "regions that read counters",
        [SETTING_PAUSES] = "pauses, or kinds that were switched off",
        [SETTING_COMPENSATED] = "tare's overhead taken off"};

    if (setting <= SETTING_THREADS)
        tare_log(
            "the runs differ in their %s, over which times are summed: %s has %u, and %s has %u",
            words[setting], path, value, other_path, other_value);
    else
        tare_log("the runs were recorded differently: unlike %s, %s has %s",
                 value ? other_path : path, value ? path : other_path, words[setting]);
}

/* Warns of the first run that is unlike A's first. */
static bool all_runs_agree(const struct diff *diff, enum setting setting)
{
    const struct diff_side *sides[] = {&diff->a, &diff->b};
    uint32_t first = diff->a.facts->settings[setting];

    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        for (size_t run = 0; run < sides[i]->runs.count; run++) {
            uint32_t value = sides[i]->facts[run].settings[setting];
            if (value == first)
                continue;
            warn_of_setting(setting, diff->a.runs.items[0], first, sides[i]->runs.items[run],
                            value);
            return false;
        }
    }
    return true;
}

static enum change_verdict verdict_on(const struct time_change *change)
{
    bool is_noise = fabs(change->ns) <= change->margin_ns;

    /* That a function has no sample does not show that it is gone. */
    if (is_noise && measure_of_change(change)->kind == MEASURE_FUNCTION)
        return VERDICT_NOISE;
    if (!change->pair.a || !change->pair.b)
        return change->pair.a ? VERDICT_ONLY_A : VERDICT_ONLY_B;
    if (isnan(change->ns))
        return VERDICT_UNKNOWN;
    if (change->ns == 0)
        return VERDICT_SAME;
    if (is_noise)
        return VERDICT_NOISE;
    return change->ns > 0 ? VERDICT_SLOWER : VERDICT_FASTER;
}

static bool fails(const struct time_change *change, double limit_percent)
{
    const struct measure *measure = measure_of_change(change);
    double loss = change->ns;

    if (change->verdict != VERDICT_SLOWER || !measure->is_work || change->pair.is_guess)
        return false;
    /* Of many regions, some leave their intervals by chance. So only the sure loss counts. */
    if (measure->kind != MEASURE_RUN && !isnan(change->margin_ns))
        loss -= change->margin_ns;
    return loss > change->a_ns * limit_percent / 100 && loss >= LOSS_MIN_NS &&
           loss >= LOSS_MIN_FRACTION * measure->available_ns / measure->timing.runs;
}

static double known_mean(const struct measure *measure)
{
    return measure && !measure->is_unknown ? timing_mean(&measure->timing) : NAN;
}

static struct time_change change_of(const struct diff *diff, struct measure_pair pair)
{
    assert(pair.a || pair.b);
    struct timing a = pair.a ? pair.a->timing : (struct timing){.runs = diff->a.runs.count};
    struct timing b = pair.b ? pair.b->timing : (struct timing){.runs = diff->b.runs.count};
    struct time_change change = {pair, .a_ns = known_mean(pair.a), .b_ns = known_mean(pair.b)};

    change.ns = (pair.b ? change.b_ns : 0) - (pair.a ? change.a_ns : 0);
    change.margin_ns = isnan(change.ns) ? NAN : noise_margin(&a, &b);
    change.verdict = verdict_on(&change);
    change.fails = fails(&change, diff->limit_percent);
    return change;
}

static int by_size(const void *left, const void *right)
{
    const struct time_change *a = left, *b = right;
    const struct measure *first = measure_of_change(a), *second = measure_of_change(b);
    int order = COMPARE(fmax(fabs(b->ns), -1), fmax(fabs(a->ns), -1)); /* -1 for NAN */

    if (!order)
        order = strcmp(first->name, second->name);
    if (!order)
        order = COMPARE(first->kind, second->kind);
    return order ? order : COMPARE(a->verdict, b->verdict);
}

/* Warns of each setting that differs. Returns whether the runs agree in having samples. */
static bool compare_settings(const struct diff *diff)
{
    bool samples_agree = true;

    for (enum setting setting = 0; setting < SETTING_COUNT; setting++) {
        if (setting == SETTING_KERNEL_SAMPLES && !samples_agree)
            continue; /* that would say the same again */
        bool agree = all_runs_agree(diff, setting);
        if (setting == SETTING_SAMPLES)
            samples_agree = agree;
    }
    return samples_agree;
}

int diff_read(struct diff *diff, const char *path_a, const char *path_b)
{
    int error = side_read(&diff->a, path_a);

    size_t guesses = 0;

    if (!error)
        error = side_read(&diff->b, path_b);
    if (error)
        return error;
    bool compares_functions = compare_settings(diff);
    diff->run =
        change_of(diff, (struct measure_pair){.a = &diff->a.duration, .b = &diff->b.duration});

    pair_list pairs = pair_measures(&diff->a, &diff->b);
    EACH (pair, &pairs) {
        struct time_change change = change_of(diff, *pair);
        if (compares_functions || measure_of_change(&change)->kind != MEASURE_FUNCTION)
            *PUSH(&diff->changes) = change;
        guesses += pair->is_guess;
    }
    free(pairs.items);
    SORT(&diff->changes, by_size);
    if (guesses)
        tare_log("constructs were added, removed or reordered among similar ones, so the partners "
                 "of %zu name%s are guessed; those rows are marked, and never fail",
                 guesses, guesses == 1 ? "" : "s");
    return 0;
}

static bool is_complete(const struct diff_side *side)
{
    bool complete = true;

    for (size_t run = 0; run < side->runs.count; run++) {
        if (!side->facts[run].why_incomplete)
            continue;
        tare_log("%s is incomplete, so its times cannot be trusted: %s", side->runs.items[run],
                 side->facts[run].why_incomplete);
        complete = false;
    }
    return complete;
}

static bool change_passes(const struct time_change *change, double limit_percent)
{
    const struct measure *measure = measure_of_change(change);

    if (change->fails)
        tare_log("slower by more than %g%%, from %s to %s: %s", limit_percent,
                 tare_format_duration(change->a_ns).text, tare_format_duration(change->b_ns).text,
                 measure->kind == MEASURE_RUN ? "the run" : measure->name);
    return !change->fails;
}

bool diff_passes(const struct diff *diff)
{
    bool passes = is_complete(&diff->a);

    passes &= is_complete(&diff->b);
    double noise_percent = 100 * diff->run.margin_ns / diff->run.a_ns;
    if (diff->run.verdict == VERDICT_NOISE && noise_percent > diff->limit_percent)
        tare_log("the run's noise of %.3g%% is above the limit, so a real loss may pass; more "
                 "repeats or a quieter machine narrow it",
                 noise_percent);
    passes &= change_passes(&diff->run, diff->limit_percent);
    EACH (change, &diff->changes)
        passes &= change_passes(change, diff->limit_percent);
    return passes;
}

void diff_free(struct diff *diff)
{
    side_free(&diff->a);
    side_free(&diff->b);
    free(diff->changes.items);
}
