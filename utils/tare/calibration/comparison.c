#include "comparison.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#include "../record.h"
#include "base/clock.h"
#include "base/number.h"
#include "record/job.h"
#include "results.h"

enum {
    PRECISION = OPTION_AFTER_RECORD,
    TIME_LIMIT,
    PAIRS_MAX = 10000
};

struct comparison {
    struct calibration_runs runs;
    struct table_writer writer;
    double precision; /* percent */
    uint64_t time_limit;
};

static double precision_argument(const char *text)
{
    uint64_t parts;

    if (tare_parse_percent(text, &parts) != 0)
        misused("'%s' is not %s", text, TARE_PERCENT_WANTED);
    return 100 * (double)parts / TARE_HUNDRED_PERCENT;
}

static void pass_to_record(struct calibration_runs *runs, int code)
{
    const struct option *option = record_options;

    while (option->name && option->val != code)
        option++;
    assert(option->name);
    if (option->has_arg != no_argument && optarg)
        *PUSH(&runs->options) = text_of("--%s=%s", option->name, optarg);
    else
        *PUSH(&runs->options) = text_of("--%s", option->name);
}

static void parse(int argc, char **argv, struct comparison *comparison)
{
    static const struct option own[] = {
        VALUED("precision", PRECISION), VALUED("time-limit", TIME_LIMIT), FORMAT_OPTIONS, {0}};
    ARRAY(struct option) options = {0};

    for (const struct option *option = record_options; option->name; option++)
        *PUSH(&options) = *option;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        *PUSH(&options) = own[i];
    for (int option; (option = next_option(argc, argv, RECORD_LETTERS, options.items,
                                           &comparison->writer)) != -1;) {
        if (option == PRECISION)
            comparison->precision = precision_argument(optarg);
        else if (option == TIME_LIMIT)
            comparison->time_limit = duration_argument(optarg, SECOND);
        else if (option == 'o')
            comparison->runs.folder = optarg;
        else
            pass_to_record(&comparison->runs, option);
    }
    free(options.items);
    if (optind == argc)
        misused("give a command after --");
    if (!tare_is_first_rank())
        misused("the launcher belongs in the command: tare calibrate -- mpirun ...");
    comparison->runs.command = argv + optind;
}

static void show_progress(const char *text)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "%s\033[K\r", text);
}

/* A pair is begun only if one of the usual length would end in time. */
static int take_pairs(struct comparison *comparison, pair_list *pairs)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC), elapsed;

    do {
        OWNED *progress = text_of("tare: pair %zu", pairs->count + 1);
        struct timed_pair pair;
        show_progress(progress);
        int error = runs_take_pair(&comparison->runs, &pair);
        show_progress("");
        if (error == -EINTR && pairs->count)
            return 0;
        if (error == -EINTR)
            tare_log("interrupted before the first pair of runs has ended");
        if (error)
            return error;
        *PUSH(pairs) = pair;
        elapsed = clock_ns(CLOCK_MONOTONIC) - start;
    } while (elapsed + elapsed / pairs->count <= comparison->time_limit &&
             pairs->count < PAIRS_MAX && !results_are_steady(pairs, comparison->precision));
    return 0;
}

int compare_runs(int argc, char **argv)
{
    struct comparison comparison = {
        .writer.out = stdout, .precision = 1, .time_limit = 60 * SECOND};
    pair_list pairs = {0};

    parse(argc, argv, &comparison);
    int error = runs_open(&comparison.runs);
    if (!error)
        error = take_pairs(&comparison, &pairs);
    runs_close(&comparison.runs);
    if (!error)
        results_print(&comparison.writer, &pairs, comparison.precision);
    EACH (option, &comparison.runs.options)
        free(*option);
    free(comparison.runs.options.items);
    free(pairs.items);
    return error == -EINVAL ? EXIT_USAGE : error != 0;
}
