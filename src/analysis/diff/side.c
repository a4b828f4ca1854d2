#include "analysis/diff/side.h"

#include <sys/param.h>

#include "analysis/code/hot.h"
#include "analysis/report/report.h"

/* Adds it if it is new. The pointer lasts until the next call. */
static struct measure *measure_of(struct diff_side *side, enum measure_kind kind, const char *name)
{
    uint32_t text = number_of_text(&side->names, name);
    uint64_t *number = map_at(&side->numbers, kind, text);

    if (!*number) {
        *PUSH(&side->measures) = (struct measure){
            .kind = kind, .name = side->names.texts.items[text], .timing.runs = side->runs.count};
        *number = side->measures.count;
    }
    return AT(&side->measures, *number - 1);
}

/* A wait grows when others get faster, and an implicit task repeats its parallel region. */
static bool is_work(const struct trace_name *name)
{
    return name->kind == KIND_USER || name->kind == KIND_FUNCTION || name->kind == KIND_OMP_WORK ||
           openmp_name_is(name->text, OPENMP_PARALLEL) ||
           openmp_name_is(name->text, OPENMP_TEAMS) || openmp_name_is(name->text, OPENMP_EXECUTE);
}

static void add_sums(struct diff_side *side, const struct report *report, uint32_t index,
                     enum measure_kind kind, long double available_ns)
{
    const struct trace_name *name = &report->trace->names.items[index];
    const struct name_profile *profile = &report->profile.names[index];
    const struct sums *sums = kind == MEASURE_SPAN ? &profile->spans : &profile->regions;
    bool is_switched_off = kind == MEASURE_REGION && name->flags & NAME_SWITCHED_OFF;

    /* A worker's life says only how long the run was. */
    if ((!sums->calls && !is_switched_off) || openmp_name_is(name->text, OPENMP_THREAD))
        return;
    struct measure *measure = measure_of(side, kind, name->text);
    measure->latest_ns += sums->total;
    measure->calls += sums->calls + rintl(sums->unseen_calls);
    measure->available_ns += fmaxl(available_ns, side->duration.latest_ns);
    measure->is_work = is_work(name);
    measure->is_estimate |= sums->is_estimate;
    measure->is_unknown |=
        report->profile.partial[index] || openmp_is_untimed(name->text, sums->total);
}

static void add_regions(struct diff_side *side, const struct report *report)
{
    const struct trace *trace = report->trace;
    long double *lives = NEW(long double, trace->names.count);

    EACH (row, &report->profile.threads) {
        const struct trace_thread *thread = &trace->threads.items[row->thread];
        lives[row->name] += thread->end - thread->start;
    }
    for (uint32_t i = 0; i < trace->names.count; i++) {
        add_sums(side, report, i, MEASURE_REGION, lives[i]);
        add_sums(side, report, i, MEASURE_SPAN, side->duration.latest_ns * report->profile.ranks);
    }
    free(lives);
}

/* Compilers number the clones that they split off a function, and another build has other numbers.
 * So those count with their function. */
static void add_functions(struct diff_side *side, const struct hot_code *hot)
{
    EACH (function, &hot->functions) {
        OWNED *name = text_of("%s", function->function);
        char *clone = strstr(name, " [clone ");
        if (!clone)
            clone = strstr(name, "._omp_fn.");
        if (clone)
            *clone = '\0';
        struct measure *measure = measure_of(side, MEASURE_FUNCTION, name);
        measure->latest_ns += function->ns;
        measure->timing.samples += function->samples;
    }
}

/* A trace has none if it holds only the file that `tare record` writes after the command. */
static bool has_duration(const struct report *report, const struct hot_code *hot)
{
    EACH (process, &report->trace->processes)
        if (!is_sampler(process))
            return true;
    return hot->facts.command[0] || report->counters.series.count;
}

static void finish_run(struct measure *measure)
{
    measure->timing.sum += measure->latest_ns;
    measure->timing.sum_of_squares += measure->latest_ns * measure->latest_ns;
    measure->latest_ns = 0;
}

static const char *why_incomplete(const struct report *report, const struct hot_code *hot)
{
    const char *reason = trace_why_incomplete(report->trace);

    if (reason)
        return reason;
    if (hot->facts.unfinished_commands)
        return "its command or its recorder was killed";
    if (hot->facts.lost || hot->facts.truncated)
        return "samples of its code are missing";
    return has_duration(report, hot) ? NULL : "nothing was recorded";
}

static struct run_facts facts_of(const struct report *report, const struct hot_code *hot)
{
    struct run_facts facts = {.why_incomplete = why_incomplete(report, hot)};
    uint32_t *settings = facts.settings;

    settings[SETTING_RANKS] = report->profile.ranks;
    settings[SETTING_SUMMARY] = is_summary(report->trace);
    settings[SETTING_SAMPLES] = hot->facts.files > 0;
    settings[SETTING_KERNEL_SAMPLES] =
        hot->facts.files && !hot->facts.without_kernel && !hot->facts.by_timers;
    settings[SETTING_COUNTERS] = has_counts(report);
    EACH (process, &report->trace->processes) {
        if (!is_sampler(process))
            settings[SETTING_THREADS] += process->thread_count;
        settings[SETTING_BUDGET] |= (process->header.flags & FILE_BUDGETED) != 0;
        settings[SETTING_PAUSES] |= process->header.control != 0;
        settings[SETTING_COMPENSATED] |= (process->header.flags & FILE_COMPENSATED) != 0;
    }
    return facts;
}

static void add_run(struct diff_side *side, size_t run, const struct report *report,
                    const struct hot_code *hot)
{
    side->facts[run] = facts_of(report, hot);
    EACH (process, &report->trace->processes) {
        const char *program = trace_property(process, "program");
        if (program)
            number_of_text(&side->programs, program);
    }
    side->duration.latest_ns = report_elapsed(report, &hot->facts);
    side->duration.is_unknown |= !has_duration(report, hot);
    add_regions(side, report);
    add_functions(side, hot);
    EACH (measure, &side->measures)
        finish_run(measure);
    finish_run(&side->duration);
}

static int read_run(struct diff_side *side, size_t run)
{
    struct report report = {.views = VIEW_THREADS};
    struct hot_code hot = {0};
    int error = logged(trace_open(side->runs.items[run], &report.trace));

    if (error)
        return error;
    if (run == 0) /* those of repeats would say the same */
        trace_give_notices(report.trace, tare_log);
    error = report_read(&report);
    if (!error)
        error = hot_code_read(&hot, report.trace);
    if (!error)
        add_run(side, run, &report, &hot);
    hot_code_free(&hot);
    report_free(&report);
    trace_close(report.trace);
    return error;
}

int side_read(struct diff_side *side, const char *path)
{
    int error = 0;

    *side = (struct diff_side){.path = path, .runs = runs_find(path)};
    side->facts = NEW(struct run_facts, side->runs.count);
    side->duration = (struct measure){
        .kind = MEASURE_RUN, .name = "duration", .timing.runs = side->runs.count, .is_work = true};
    for (size_t run = 0; !error && run < side->runs.count; run++)
        error = read_run(side, run);
    return error;
}

void side_free(struct diff_side *side)
{
    EACH (run, &side->runs)
        free(*run);
    free(side->runs.items);
    free(side->facts);
    free(side->measures.items);
    tare_names_free(&side->programs);
    tare_names_free(&side->names);
    tare_map_free(&side->numbers);
}
