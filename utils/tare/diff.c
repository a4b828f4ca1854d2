/* `tare diff`: its options. The comparison is in analysis/diff. */
#include "analysis/diff/diff.h"

#include <string.h>

#include "command.h"

enum {
    FAIL_ABOVE = OPTION_OWN
};

/* Unlike the percentage of --budget, it may be 0, or above 100. */
static double limit_argument(const char *text)
{
    char *end;
    double percent = strtod(text, &end);

    if (end == text || !isfinite(percent) || percent < 0 || (*end && strcmp(end, "%") != 0))
        misused("'%s' is not a percentage such as 10%%", text);
    return percent;
}

static int compare(struct diff *diff, struct table_writer *writer, char *const *paths)
{
    if (diff_read(diff, paths[0], paths[1]))
        return 1;
    if (tables_check_sort(writer, diff_print, diff))
        return EXIT_USAGE;
    diff_print(diff, writer);
    fflush(writer->out); /* so that the reasons for a failure end a log of both streams */
    return !diff_passes(diff);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("fail-above", FAIL_ABOVE), ROW_OPTIONS,
                                            FORMAT_OPTIONS, LAST_OPTIONS};
    struct diff diff = {.limit_percent = NAN};
    struct table_writer writer = {.out = stdout};

    while (next_option(argc, argv, "h", options, &writer) != -1)
        diff.limit_percent = limit_argument(optarg);
    if (optind + 2 != argc || !*argv[optind] || !*argv[optind + 1])
        misused("name two traces, or two folders of traces: the old and the new");
    int status = compare(&diff, &writer, argv + optind);
    diff_free(&diff);
    return status;
}

const struct command diff_command = {
    "diff", "compare two runs",
    "Usage: tare diff [--fail-above PERCENT] [--csv|--json] [OPTION...] A B\n"
    "Shows how B differs from A. Each is a trace, or a folder of traces of repeated runs.\n"
    "Exits with 1 if a trace is incomplete.\n\n"
    "  --fail-above PERCENT  also exit with 1 if the run, or a region that matters, is that\n"
    "                        much slower\n"
    "  --top N               only the first N changes; 0 for all\n"
    "  --sort COLUMN         order them by a column, such as percent; default: the largest first\n"
    "  --csv, --json         print CSV or JSON\n",
    run};
