#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "analysis/compensate/dump/dump.h"
#include "analysis/compensate/dump/fields.h"
#include "analysis/compensate/trace.h"
#include "analysis/open.h"
#include "analysis/output/destination.h"
#include "analysis/partitions/partitions.h"
#include "base/number.h"
#include "command.h"

#define CLAMPED                                                                                    \
    "%" PRIu64                                                                                     \
    " events came closer together than their overhead, and were clamped; the first is on "

struct wishes {
    const char *output;
    bool lower, json;
};

static void tell_of_recording(const struct trace *trace, const struct outcome *outcome,
                              struct estimate estimate, bool lower)
{
    printf("The run took %s traced, and about %s without tare%s: %.1f%% less.\n",
           tare_format_duration(estimate.traced).text,
           tare_format_duration(estimate.compensated).text, lower ? " (--lower)" : "",
           estimate.traced > 0 ? 100 * (1 - estimate.compensated / estimate.traced) : 0);
    printf("The truth is most likely between %s and %s.\n", tare_format_duration(estimate.low).text,
           tare_format_duration(estimate.high).text);
    caveats_tell(stdout, estimate.caveats);
    printf("%s of overhead was removed from %zu thread%s.\n",
           tare_format_duration(outcome->removed).text, trace->threads.count,
           trace->threads.count == 1 ? "" : "s");
    if (!outcome->clamps) {
        puts("Nothing was clamped.");
        return;
    }
    const struct trace_thread *thread = &trace->threads.items[outcome->first_clamp_lane];
    printf(CLAMPED "thread %d of %s, at %s.\n", outcome->clamps, thread->tid,
           basename(trace->processes.items[thread->process].path),
           tare_format_duration(outcome->first_clamp).text);
}

/* A caveat's text is our own, and needs no escapes. */
static void print_json(struct estimate estimate)
{
    const char *separator = "";

    printf("{\"traced_ns\": %.0f, \"compensated_ns\": %.0f, \"low_ns\": %.0f, \"high_ns\": %.0f, "
           "\"caveats\": [",
           estimate.traced, estimate.compensated, estimate.low, estimate.high);
    for (enum caveat caveat = 0; caveat < CAVEATS; caveat++) {
        if (estimate.caveats >> caveat & 1) {
            printf("%s\n  \"%s\"", separator, caveat_text(caveat));
            separator = ",";
        }
    }
    puts("]}");
}

/* The root makes the folder, and all partitions write into its draft. */
static int write_recording(struct trace *trace, struct wishes wishes, struct outcome *outcome,
                           struct estimate *estimate)
{
    struct destination destination = {0};
    char draft[PATH_MAX];
    int error =
        partitions_agree(is_root() ? destination_open_folder(&destination, wishes.output) : 0);

    if (error)
        return error;
    if (is_root()) {
        snprintf(draft, sizeof draft, "%s", destination.draft);
        SEND_TO(EVERY_PARTITION, draft);
    }
    struct packets received = partitions_exchange(NULL);
    TAKE(&received, &draft);
    error = compensate_trace(trace, draft, wishes.lower, outcome, estimate);
    return is_root() ? destination_close(&destination, error) : error;
}

static int compensate_recording(const char *path, struct wishes wishes)
{
    struct trace *trace;
    struct outcome outcome = {0};
    struct estimate estimate = {0};
    unsigned flags = 0;
    int error = open_for_analysis(path, &trace);

    if (error)
        return error;
    EACH (process, &trace->processes)
        flags |= process->header.flags;
    if (is_root() && flags & FILE_THINNED)
        tare_log("the calls that thinning left out keep their overhead, and so do the totals");
    if (is_root() && !trace->threads.count)
        tare_log("%s has no events, so these times say nothing about its command", path);
    if (is_root() && flags & FILE_COMPENSATED)
        tare_log("%s has been compensated already", path);
    error = flags & FILE_COMPENSATED ? -EALREADY
            : wishes.output          ? write_recording(trace, wishes, &outcome, &estimate)
                            : compensate_trace(trace, NULL, wishes.lower, &outcome, &estimate);
    hide_progress();
    if (!error && is_root() && wishes.json)
        print_json(estimate);
    else if (!error && is_root())
        tell_of_recording(trace, &outcome, estimate, wishes.lower);
    trace_close(trace);
    return error;
}

static FILE *open_input(const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");

    if (!file)
        tare_log("cannot read %s: %s", path, tare_error_text(errno));
    return file;
}

/* A bare number is in the trace's unit. One with a unit takes that to be seconds, as Paje's is. */
static double overhead_argument(const char *text)
{
    enum {
        MILLI = 1000
    };
    char *unit;
    double overhead = strtod(text, &unit);
    OWNED *thousand = text_of("%d%s", MILLI, unit);
    uint64_t ns = MILLI * (1000 * MS);

    if (unit == text || !(overhead >= 0 && overhead < 1e100) ||
        (*unit && (strpbrk(unit, "0123456789.,") || tare_parse_duration(thousand, 1000 * MS, &ns))))
        misused("the overhead '%s' is not a time such as 0.0000001 or 100ns", text);
    return *unit ? overhead / (1e12 / (double)ns) : overhead;
}

static int compensate_dump(char **arguments, const char *output, bool lower)
{
    struct dump dump = {.path = strcmp(arguments[0], "-") ? arguments[0] : "standard input",
                        .overhead = overhead_argument(arguments[2]),
                        .sync_bytes = size_argument(arguments[3]),
                        .lower = lower};
    FILE *text = open_input(arguments[0]), *copy_times = text ? open_input(arguments[1]) : NULL;
    struct destination destination;
    struct outcome outcome = {0};
    bool failed = !copy_times || dump_read_copy_times(&dump, copy_times, arguments[1]) ||
                  dump_read(&dump, text) || dump_match(&dump) || dump_move(&dump, &outcome) ||
                  destination_open_file(&destination, output);

    if (!failed) {
        dump_write(&dump, destination.file);
        failed = destination_close(&destination, 0);
    }
    if (!failed)
        tare_log("removed %.9g of overhead in all; the run lasts %.9g instead of %.9g",
                 outcome.removed, outcome.after, outcome.before);
    if (!failed && outcome.clamps)
        tare_log(CLAMPED "%s, at %.9g", outcome.clamps,
                 container_name(&dump, outcome.first_clamp_lane), outcome.first_clamp);
    dump_free(&dump);
    if (copy_times && copy_times != stdin)
        fclose(copy_times);
    if (text && text != stdin)
        fclose(text);
    return failed;
}

static int run(int argc, char **argv)
{
    enum {
        PARALLEL = OPTION_OWN,
        JSON
    };
    static const struct option options[] = {FLAG("lower", 'l'),         FLAG("version", 'v'),
                                            FLAG("parallel", PARALLEL), FLAG("json", JSON),
                                            VALUED("output", 'o'),      LAST_OPTIONS};
    struct wishes wishes = {0};
    bool parallel = false;

    for (int option; (option = next_option(argc, argv, "lvo:h", options, NULL)) != -1;) {
        if (option == 'v')
            return puts(PACKAGE_STRING) < 0;
        if (option == 'l')
            wishes.lower = true;
        else if (option == PARALLEL)
            parallel = true;
        else if (option == JSON)
            wishes.json = true;
        else
            wishes.output = optarg;
    }
    if (argc - optind == 4 && parallel)
        misused("--parallel is for recordings; one process reads the text of pj_dump");
    if (argc - optind == 4 && wishes.json)
        misused(
            "--json is for recordings; the text of pj_dump does not say how sure its costs are");
    if (argc - optind == 4)
        return compensate_dump(argv + optind, wishes.output, wishes.lower);
    if (argc - optind != 1)
        misused("give DIR, or TRACE COPYTIME OVERHEAD SYNC-BYTES");
    const char *folder = trace_argument(argc, argv);
    return (parallel && partitions_join()) || compensate_recording(folder, wishes);
}

const struct command compensate_command = {
    "compensate", "take the overhead of tracing off a trace",
    "Usage: tare compensate [-l] [--json] [--parallel] DIR [-o OUT]\n"
    "       tare compensate [-l] [-o FILE] TRACE COPYTIME OVERHEAD SYNC-BYTES\n"
    "The first form tells how long a recorded run would have taken without tare, and how sure\n"
    "that is. With -o it writes the recording again without its costs. The second does that\n"
    "for the text of `pj_dump -u`, or for standard input if TRACE is -.\n\n"
    "  -l, --lower       where a message waited for its receiver, assume the shortest transfer\n"
    "  --json            print the estimate as JSON\n"
    "  -o, --output OUT  a new folder, or in the second form a file\n"
    "  --parallel        under mpirun: each process reads and writes a part of the files\n"
    "  COPYTIME          a file of message sizes and copy times, from `tare calibrate -o`\n"
    "  OVERHEAD          the cost of one event, as in 0.0000001 or 100ns\n"
    "  SYNC-BYTES        from this size on, a send waits for its receive\n",
    run};
