/* `tare compensate`: its two forms, for a recording and for the text of pj_dump, and what they
 * print. The work is done in analysis/compensate. */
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

#define OVERHEAD_MAX 1e100 /* so that sums of it stay finite */

struct compensate_options {
    const char *output; /* or NULL */
    bool lower, json;
};

static void print_text(const struct trace *trace, const struct compensation_outcome *outcome,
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
    const struct trace_thread *thread = &trace->threads.items[outcome->first_clamp_thread];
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

/* The root makes the folder under a temporary name, and all partitions write into that. */
static int write_recording(struct trace *trace, struct compensate_options options,
                           struct compensation_outcome *outcome, struct estimate *estimate)
{
    struct destination destination = {0};
    char draft[PATH_MAX];
    int error =
        partitions_agree(is_root() ? destination_open_folder(&destination, options.output) : 0);

    if (error)
        return error;
    if (is_root()) {
        snprintf(draft, sizeof draft, "%s", destination.draft);
        SEND_TO(EVERY_PARTITION, draft);
    }
    struct packets received = partitions_exchange(NULL);
    TAKE(&received, &draft);
    error = compensate_trace(trace, draft, options.lower, outcome, estimate);
    return is_root() ? destination_close(&destination, error) : error;
}

static int compensate_recording(const char *path, struct compensate_options options)
{
    struct trace *trace;
    struct compensation_outcome outcome = {0};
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
    if (flags & FILE_COMPENSATED)
        error = -EALREADY;
    else if (options.output)
        error = write_recording(trace, options, &outcome, &estimate);
    else
        error = compensate_trace(trace, NULL, options.lower, &outcome, &estimate);
    hide_progress();
    if (!error && is_root() && options.json)
        print_json(estimate);
    else if (!error && is_root())
        print_text(trace, &outcome, estimate, options.lower);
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

/* How many of `unit`, such as "ns", make a second; or 0 if it is no unit of time. */
static double units_per_second(const char *unit)
{
    OWNED *one = text_of("1%s", unit);
    uint64_t ns;

    if (strpbrk(unit, "0123456789.,") || tare_parse_duration(one, SECOND, &ns) != 0)
        return 0;
    return (double)SECOND / (double)ns;
}

/* A bare number is in the trace's unit. One with a unit takes that to be seconds, as Paje's is. */
static double overhead_argument(const char *text)
{
    char *unit;
    double overhead = strtod(text, &unit);
    double divisor = *unit ? units_per_second(unit) : 1;
    bool is_in_range = overhead >= 0 && overhead < OVERHEAD_MAX; /* false for NaN */

    if (unit == text || !is_in_range || divisor == 0)
        misused("the overhead '%s' is not a time such as 0.0000001 or 100ns", text);
    return overhead / divisor;
}

static void close_input(FILE *file)
{
    if (file && file != stdin)
        fclose(file);
}

static int read_dump(struct dump *dump, const char *text_path, const char *copy_times_path)
{
    FILE *text = open_input(text_path);
    FILE *copy_times = text ? open_input(copy_times_path) : NULL;
    int error = copy_times ? dump_read_copy_times(dump, copy_times, copy_times_path) : -EIO;

    if (!error)
        error = dump_read(dump, text);
    close_input(copy_times);
    close_input(text);
    return error;
}

static int write_dump(struct dump *dump, const struct compensation_outcome *outcome,
                      const char *path)
{
    struct destination destination;
    int error = destination_open_file(&destination, path);

    if (error)
        return error;
    dump_write(dump, destination.file);
    error = destination_close(&destination, 0);
    if (error)
        return error;
    tare_log("removed %.9g of overhead in all; the run lasts %.9g instead of %.9g",
             outcome->removed, outcome->after, outcome->before);
    if (outcome->clamps)
        tare_log(CLAMPED "%s, at %.9g", outcome->clamps,
                 container_name(dump, outcome->first_clamp_thread), outcome->first_clamp);
    return 0;
}

/* `arguments` are TRACE, COPYTIME, OVERHEAD and SYNC-BYTES. */
static int compensate_dump(char **arguments, struct compensate_options options)
{
    struct dump dump = {.path = strcmp(arguments[0], "-") ? arguments[0] : "standard input",
                        .overhead = overhead_argument(arguments[2]),
                        .sync_bytes = size_argument(arguments[3]),
                        .lower = options.lower};
    struct compensation_outcome outcome = {0};
    int error = read_dump(&dump, arguments[0], arguments[1]);

    if (!error)
        error = dump_match(&dump);
    if (!error)
        error = dump_move(&dump, &outcome);
    if (!error)
        error = write_dump(&dump, &outcome, options.output);
    dump_free(&dump);
    return error;
}

static int run(int argc, char **argv)
{
    enum {
        PARALLEL = OPTION_OWN,
        JSON
    };
    static const struct option long_options[] = {FLAG("lower", 'l'),         FLAG("version", 'v'),
                                                 FLAG("parallel", PARALLEL), FLAG("json", JSON),
                                                 VALUED("output", 'o'),      LAST_OPTIONS};
    struct compensate_options options = {0};
    bool parallel = false;

    for (int option; (option = next_option(argc, argv, "lvo:h", long_options, NULL)) != -1;) {
        if (option == 'v')
            return puts(PACKAGE_STRING) < 0;
        if (option == 'l')
            options.lower = true;
        else if (option == PARALLEL)
            parallel = true;
        else if (option == JSON)
            options.json = true;
        else
            options.output = optarg;
    }
    bool is_dump = argc - optind == 4;
    if (is_dump && parallel)
        misused("--parallel is for recordings; one process reads the text of pj_dump");
    if (is_dump && options.json)
        misused(
            "--json is for recordings; the text of pj_dump does not say how sure its costs are");
    if (is_dump)
        return compensate_dump(argv + optind, options) != 0;
    if (argc - optind != 1)
        misused("give DIR, or TRACE COPYTIME OVERHEAD SYNC-BYTES");
    const char *folder = trace_argument(argc, argv);
    if (parallel && partitions_join() != 0)
        return 1;
    return compensate_recording(folder, options) != 0;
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
