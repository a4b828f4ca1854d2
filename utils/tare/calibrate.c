#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/param.h>
#include <tare.h>
#include <unistd.h>

#include "analysis/output/destination.h"
#include "base/clock.h"
#include "calibration/comparison.h"
#include "command.h"
#include "events/watch.h"
#include "format/mpi.h"
#include "libraries.h"
#include "record.h"
#include "timing/adapter.h"

#pragma weak tare_emit
#pragma weak tare_is_traced

enum {
    ROUNDS = 9,
    MODES = 3,
    ROUND_NS = 500000,
    COPY_MAX = 64 << 20
};

/* Set once this process has started again with a trace. */
#define SCRATCH_TRACE "TARE_CALIBRATION"

static const char *const modes[MODES] = {"direct", "batch", "sampled"};

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

/* The median ns of one repetition, in rounds of at least `round_ns`. */
static double time_of(void (*repeat)(void *argument, long times), void *argument, uint64_t round_ns)
{
    double rounds[ROUNDS];
    long times = 1;

    repeat(argument, 1);
    for (int round = -1; round < ROUNDS;) {
        uint64_t start = clock_ns(CLOCK_MONOTONIC);
        repeat(argument, times);
        uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - start;
        if (round >= 0)
            rounds[round++] = (double)elapsed / (double)times;
        else if (elapsed < round_ns)
            times *= 2;
        else
            round++;
    }
    qsort(rounds, ROUNDS, sizeof *rounds, by_value);
    return rounds[ROUNDS / 2];
}

static void repeat_reads(void *watch, long times)
{
    while (times--)
        watch_read(watch, false);
}

/* A glob's event that has gone meanwhile gets no row. */
static int time_reads(struct table_writer *writer, const char *name, const event_list *events,
                      uint64_t round_ns, double *costs)
{
    for (int mode = 0; mode < MODES; mode++) {
        struct watch watch = {0};
        setenv("TARE_READ", modes[mode], 1);
        int error = watch_start(&watch, events, events->items->source ? 0 : getpid());
        bool readable = !error && watch.readings.count;
        if (readable)
            costs[mode] = time_of(repeat_reads, &watch, round_ns);
        watch_end(&watch);
        if (!readable)
            return events->count == 1 && events->items->glob ? 0 : error;
    }
    ROW(writer, WORDS(name), FIGURE(costs[0]), FIGURE(costs[1]), FIGURE(costs[2]));
    return 0;
}

static int calibrate_reads(struct table_writer *writer, const event_list *events)
{
    static const struct column columns[] = {{"name", "event", COLUMN_TEXT, true},
                                            {"direct_ns", "direct", COLUMN_NS, false},
                                            {"batch_ns", "batch", COLUMN_NS, false},
                                            {"sampled_ns", "sampled", COLUMN_NS, false},
                                            {0}};
    static const struct column advice_columns[] = {
        {.key = "mode", .title = "TARE_READ"}, {.key = "reason", .title = "why"}, {0}};
    enum {
        NOTICEABLE_NS = 50000
    };
    /* The rounds of many events are shorter, so that all take about a second. */
    uint64_t round_ns = MAX(ROUND_NS * 32 / MAX(events->count, 32), 10000);
    double costs[MODES] = {0};
    int error = 0;

    table_begin(writer, "reads", "One read", columns);
    EACH (event, events)
        error = error
                    ? error
                    : time_reads(writer, event->name, &(event_list){event, 1, 1}, round_ns, costs);
    if (!error && events->count > 1)
        error = time_reads(writer, "all together", events, ROUND_NS, costs);
    table_end(writer);
    if (error || !costs[0])
        return error;
    int best = costs[1] < 0.8 * costs[0];
    best = costs[best] > NOTICEABLE_NS ? 2 : best;
    table_begin(writer, "advice", "The mode to use for these events", advice_columns);
    ROW(writer, WORDS(modes[best]),
        WORDS(best == 0   ? "fresh values are cheap here, and batch saves little"
              : best == 1 ? "fresh values for less than direct"
                          : "fresh values take over 50 us; these lag by up to one period"));
    table_end(writer);
    return 0;
}

static void repeat_probes(void *type, long times)
{
    tare_region_t name = TARE_REGION("calibration");
    struct trace_message message = {0};

    switch (*(unsigned *)type) {
    case TRACE_BEGIN:
        for (; times--; tare_end(name))
            tare_begin(name);
        break;
    case TRACE_SPAN_BEGIN:
        for (; times--; tare_span_end(name, 1))
            tare_span_begin(name, 1);
        break;
    case TRACE_MARK:
        while (times--)
            tare_mark(name);
        break;
    case TRACE_VALUE:
        while (times--)
            tare_value(name, 1);
        break;
    default:
        while (times--)
            tare_emit(KIND_MPI, 0, TRACE_MPI_SEND, 0, &message, sizeof message);
    }
}

static void calibrate_probes(struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "event", COLUMN_TEXT, true},
                                            {"ns", "cost", COLUMN_NS, false},
                                            {"seconds", "in seconds", COLUMN_NUMBER, false},
                                            {0}};
    static struct {
        const char *name;
        unsigned type;
        int events;
    } kinds[] = {{"begin or end of a region, an OpenMP construct or an MPI call", TRACE_BEGIN, 2},
                 {"begin or end of a span", TRACE_SPAN_BEGIN, 2},
                 {"mark", TRACE_MARK, 1},
                 {"value", TRACE_VALUE, 1},
                 {"record of a message", TRACE_MPI_SEND, 1}};

    table_begin(writer, "probes", "One traced event", columns);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        double cost = time_of(repeat_probes, &kinds[i].type, ROUND_NS) / kinds[i].events;
        ROW(writer, WORDS(kinds[i].name), FIGURE(cost), FIGURE(cost / 1e9));
    }
    table_end(writer);
}

struct copy {
    char *from, *to;
    size_t size;
};

static void repeat_copies(void *argument, long times)
{
    void *(*volatile really_copy)(void *, const void *, size_t) = memcpy;
    const struct copy *copy = argument;

    while (times--)
        really_copy(copy->to, copy->from, copy->size);
}

static int calibrate_copies(struct table_writer *writer, const char *path)
{
    static const struct column columns[] = {
        {"bytes", "size", COLUMN_BYTES, false}, {"ns", "time", COLUMN_NS, false}, {0}};
    struct destination file = {0};

    if (path && destination_open_file(&file, path))
        return -1;
    struct copy copy = {.from = memset(NEW(char, COPY_MAX), 1, COPY_MAX),
                        .to = NEW(char, COPY_MAX)};
    table_begin(writer, "copies", "Copying a message", columns);
    for (copy.size = 1; copy.size <= COPY_MAX; copy.size *= 4) {
        double cost = time_of(repeat_copies, &copy, ROUND_NS);
        ROW(writer, FIGURE(copy.size), FIGURE(cost));
        if (path)
            fprintf(file.file, "%zu %.12f\n", copy.size, cost / 1e9);
    }
    table_end(writer);
    free(copy.from);
    free(copy.to);
    return path ? destination_close(&file, 0) : 0;
}

/* libtare has a log of its own. */
static void fall_silent(void)
{
    ((__typeof__(tare_log_redirect) *)dlsym(RTLD_NEXT, "tare_log_redirect"))(log_nowhere);
}

/* libtare reads its settings when it is loaded. The file is removed at once, and lives on in its
 * mapping; at exit, libtare would report it as lost. */
static int start_scratch_trace(char **argv)
{
    const char *scratch = getenv(SCRATCH_TRACE), *parent = getenv("TMPDIR");

    if (!has_libtare())
        return -1;
    if (scratch) {
        bool traced = tare_is_traced();
        remove_tree(scratch);
        atexit(fall_silent);
        return traced ? 0 : -1;
    }
    OWNED *folder = text_of("%s/tare-XXXXXX", parent && *parent ? parent : P_tmpdir);
    if (!mkdtemp(folder))
        return cannot_write(folder, errno);
    static const char *const settings[] = {"TARE_SUMMARY",   "TARE_BUDGET",   "TARE_PAUSED",
                                           "TARE_KINDS",     "TARE_SKIP",     "TARE_EVERY",
                                           "TARE_MAX_CALLS", "TARE_MAX_SIZE", "TARE_REPORT"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        unsetenv(settings[i]);
    setenv(SCRATCH_TRACE, folder, 1);
    setenv("TARE_TRACE", folder, 1);
    argv[0] = "calibrate";
    execv("/proc/self/exe", argv - 1);
    tare_log("cannot start again with a trace: %s", tare_error_text(errno));
    remove_tree(folder);
    return -1;
}

static int calibrate_machine(int argc, char **argv)
{
    static const struct option options[] = {VALUED("events", 'e'), VALUED("copy-times", 'o'),
                                            FORMAT_OPTIONS, LAST_OPTIONS};
    struct table_writer writer = {.out = stdout};
    event_list events = {0};
    const char *path = NULL;
    int error = 0;

    for (int option; (option = next_option(argc, argv, "e:o:h", options, &writer)) != -1;) {
        if (option == 'e')
            error = error ? error : events_find(&events, optarg);
        else
            path = optarg;
    }
    if (optind < argc)
        misused("'%s' is not an option; name events with -e, or a command after --", argv[optind]);
    if (!error && !(error = start_scratch_trace(argv))) {
        if (!events.count)
            events_find_default(&events);
        allow_many_descriptors();
        if (!(error = calibrate_reads(&writer, &events))) {
            calibrate_probes(&writer);
            error = calibrate_copies(&writer, path);
        }
        tables_end(&writer);
    }
    free(events.items);
    return error != 0;
}

static bool is_of_comparison(const char *word)
{
    for (const struct option *option = record_options; option->name; option++) {
        OWNED *pattern = text_of("--%s*", option->name);
        bool is_of_both = option->val == 'e' || option->val == 'h';
        if (!is_of_both && !fnmatch(pattern, word, 0))
            return true;
    }
    return !strcmp(word, "--") || !fnmatch("--time-limit*", word, 0) ||
           !fnmatch("--precision*", word, 0);
}

/* The options of a comparison lead there too, since it needs no `--` before its command. */
static int run(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (is_of_comparison(argv[i]))
            return compare_runs(argc, argv);
    return calibrate_machine(argc, argv);
}

const struct command calibrate_command = {
    "calibrate", "measure what tare costs, on this machine or in a command",
    "Usage: tare calibrate [-e EVENTS] [-o FILE] [--csv|--json]\n"
    "       tare calibrate [OPTION...] [--csv|--json] -- COMMAND...\n"
    "The first form times a read of counters in each TARE_READ mode, a traced event of each\n"
    "kind, and a memory copy of each size. The second runs a command with and without tracing,\n"
    "alternately. It tells what tracing adds, and how close `tare compensate` comes to the\n"
    "untraced time. It takes all options of `tare record`.\n\n"
    "  -e, --events EVENTS    comma-separated names or globs; default: network, disks, energy\n"
    "  -o, --copy-times FILE  write the COPYTIME file of `tare compensate`\n"
    "  --precision PERCENT    stop once the results are known to within this; default: 1%\n"
    "  --time-limit TIME      stop after this long at the latest; default: 60s\n"
    "  --csv, --json          print CSV or JSON\n",
    run};
