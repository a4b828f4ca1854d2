/* `tare report`: its options. The views are in analysis/report, and the page in analysis/html. */
#include "analysis/report/report.h"

#include "analysis/html/html.h"
#include "analysis/open.h"
#include "analysis/output/destination.h"
#include "base/log.h"
#include "command.h"

enum {
    HTML = OPTION_OWN,
    STRICT,
    PARALLEL,
    TABLE,
    VIEW = 1 << 16 /* in the code of a view's option, beside the view's own bit */
};

static void need_html(void)
{
#ifndef HAVE_ZLIB
    tare_log("this tare was built without the HTML page; install zlib1g-dev, and build it again");
    exit(1);
#endif
}

/* Writes the HTML page, or without a timeline the tables. */
static int write_report(struct report *report, struct table_writer *writer, const char *path,
                        struct timeline *timeline)
{
    struct destination destination;
    int error = destination_open_file(&destination, path);

    if (error)
        return error;
    writer->out = destination.file;
#ifdef HAVE_ZLIB
    if (timeline)
        html_write(report, timeline, writer->out);
#endif
    if (!timeline) {
        report_print(report, writer);
        if (!writer->tables)
            tare_log("the trace holds nothing for this view");
    }
    return destination_close(&destination, 0);
}

/* Returns the exit status. */
static int read_and_write(struct report *report, struct table_writer *writer, const char *path,
                          bool html, bool strict)
{
    struct timeline timeline = {0};
    int error = html ? timeline_read(&timeline, report) : report_read(report);
    int status = 0;

    hide_progress();
    if (!error && is_root() && report_check_sort(report, writer))
        status = EXIT_USAGE;
    else if (error || (strict && report->span_faults))
        status = 1;
    else if (is_root())
        status = write_report(report, writer, path, html ? &timeline : NULL) != 0;
    timeline_free(&timeline);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("output", 'o'),
                                            VALUED("html", HTML),
                                            FLAG("strict", STRICT),
                                            FLAG("parallel", PARALLEL),
                                            FLAG("flat", VIEW | VIEW_FLAT),
                                            FLAG("tree", VIEW | VIEW_TREE),
                                            FLAG("threads", VIEW | VIEW_THREADS),
                                            FLAG("counters", VIEW | VIEW_COUNTERS),
                                            FLAG("openmp", VIEW | VIEW_OPENMP),
                                            FLAG("ranks", VIEW | VIEW_RANKS),
                                            FLAG("sites", VIEW | VIEW_SITES),
                                            FLAG("traffic", VIEW | VIEW_TRAFFIC),
                                            FLAG("code", VIEW | VIEW_CODE),
                                            FLAG("causes", VIEW | VIEW_CAUSES),
                                            VALUED("table", TABLE),
                                            ROW_OPTIONS,
                                            FLAG("efficiency", VIEW | VIEW_EFFICIENCY),
                                            FORMAT_OPTIONS,
                                            LAST_OPTIONS};
    struct report report = {0};
    struct table_writer writer = {.top = SIZE_MAX};
    const char *path = NULL, *table = NULL;
    bool html = false, strict = false, parallel = false;

    for (int option; (option = next_option(argc, argv, "o:h", options, &writer)) != -1;) {
        if (option & VIEW)
            report.views |= option & ~VIEW;
        else if (option == STRICT)
            strict = true;
        else if (option == PARALLEL)
            parallel = true;
        else if (option == TABLE)
            table = optarg;
        else
            path = optarg;
        html |= option == HTML;
    }
    report.has_top = writer.top != SIZE_MAX;
    if (!report.has_top)
        writer.top = 0;
    if (html && (table || writer.top || writer.sort))
        misused(
            "--html has all rows of its tables, so --table, --top and --sort do not go with it");
    if (table && report_pick_table(&report, table))
        return EXIT_USAGE;
    if (html) {
        need_html();
        keep_log();
        report.views |= HTML_VIEWS;
    }
    if (!report.views)
        report.views = writer.format == TABLE_CSV ? VIEW_FLAT : VIEW_DEFAULT;
    writer.is_plain = parallel; /* mpirun gives each process a terminal, wherever its output goes */
    const char *folder = trace_argument(argc, argv);
    if (parallel && partitions_join() != 0)
        return 1;
    if (open_for_analysis(folder, &report.trace))
        return 1;
    int status = read_and_write(&report, &writer, path, html, strict);
    report_free(&report);
    trace_close(report.trace);
    return status;
}

const struct command report_command = {
    "report", "sum up a trace",
    "Usage: tare report [VIEW...] [--csv|--json|--html FILE] [-o FILE] [OPTION...] DIR\n"
    "With no view, shows on one screen where the time went, and who made others wait.\n\n"
    "  --code             hot functions and lines, from samples\n"
    "  --causes           the work that made others wait, and the critical path\n"
    "  --efficiency       how the time divides, load balance, and where threads ran\n"
    "  --flat             regions and spans by name, with percentiles\n"
    "  --tree             regions by call path\n"
    "  --threads          regions by thread\n"
    "  --counters         counters, in all and by region\n"
    "  --openmp           work, waits and imbalance of each parallel region\n"
    "  --ranks            how times vary between ranks, their waits and their clocks\n"
    "  --sites            each place that calls MPI, with its time and its waiting\n"
    "  --traffic          messages between each pair of ranks\n"
    "  --table KEY        only the table that JSON has under KEY, such as barriers\n"
    "  --top N            only the first N rows of each table; 0 for all\n"
    "  --sort COLUMN      order the rows by a column, such as self or calls\n"
    "  --csv, --json      print CSV or JSON\n"
    "  --html FILE        write one web page with the summary, a timeline and all tables\n"
    "  -o, --output FILE  default: standard output\n"
    "  --parallel         under mpirun: each process reads a part of the files\n"
    "  --strict           fail if the begins and ends of spans do not pair up\n",
    run};
