/* `tare calibrate`: times tare's own operations on this machine. The form that takes a command
 * is in calibration/. */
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
    ROUND_NS = 500000,
    SHORTEST_ROUND_NS = 10000,
    FULL_ROUND_EVENTS = 32, /* more events get shorter rounds, so that all take about a second */
    NOTICEABLE_READ_NS = 50000,
    COPY_MAX = 64 << 20
};

/* The values of TARE_READ. */
enum {
    MODE_DIRECT,
    MODE_BATCH,
    MODE_SAMPLED,
    MODES
};

/* Batch is advised only if it costs less than this fraction of direct. */
#define BATCH_WORTHWHILE 0.8

/* Set once this process has started again with a trace. */
#define SCRATCH_TRACE "TARE_CALIBRATION"

static const char *const modes[MODES] = {"direct", "batch", "sampled"};

static int by_value(const void *a, const void *b)
{
    return COMPARE(*(const double *)a, *(const double *)b);
}

static uint64_t time_round(void (*repeat)(void *argument, long times), void *argument, long times)
{
    uint64_t start = clock_ns(CLOCK_MONOTONIC);

    repeat(argument, times);
    return clock_ns(CLOCK_MONOTONIC) - start;
}

/* The median ns of one repetition, in rounds of at least `round_ns`. */
static double time_of(void (*repeat)(void *argument, long times), void *argument, uint64_t round_ns)
{
    double rounds[ROUNDS];
    long times = 1;

    repeat(argument, 1);
    while (time_round(repeat, argument, times) < round_ns)
        times *= 2;
    for (int round = 0; round < ROUNDS; round++)
        rounds[round] = (double)time_round(repeat, argument, times) / (double)times;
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
    ROW(writer, WORDS(name), FIGURE(costs[MODE_DIRECT]), FIGURE(costs[MODE_BATCH]),
        FIGURE(costs[MODE_SAMPLED]));
    return 0;
}

static void advise_mode(struct table_writer *writer, const double costs[MODES])
{
    static const struct column columns[] = {
        {.key = "mode", .title = "TARE_READ"}, {.key = "reason", .title = "why"}, {0}};
    static const char *const reasons[MODES] = {
        [MODE_DIRECT] = "fresh values are cheap here, and batch saves little",
        [MODE_BATCH] = "fresh values for less than direct",
        [MODE_SAMPLED] = "fresh values take over 50 us; these lag by up to one period"};
    int best = MODE_DIRECT;

    if (costs[MODE_BATCH] < BATCH_WORTHWHILE * costs[MODE_DIRECT])
        best = MODE_BATCH;
    if (costs[best] > NOTICEABLE_READ_NS)
        best = MODE_SAMPLED;
    table_begin(writer, "advice", "The mode to use for these events", columns);
    ROW(writer, WORDS(modes[best]), WORDS(reasons[best]));
    table_end(writer);
}

static int calibrate_reads(struct table_writer *writer, const event_list *events)
{
    static const struct column columns[] = {{"name", "event", COLUMN_TEXT, true},
                                            {"direct_ns", "direct", COLUMN_NS, false},
                                            {"batch_ns", "batch", COLUMN_NS, false},
                                            {"sampled_ns", "sampled", COLUMN_NS, false},
                                            {0}};
    uint64_t round_ns = MAX(ROUND_NS * FULL_ROUND_EVENTS / MAX(events->count, FULL_ROUND_EVENTS),
                            SHORTEST_ROUND_NS);
    double costs[MODES] = {0};
    int error = 0;

    table_begin(writer, "reads", "One read", columns);
    for (size_t i = 0; !error && i < events->count; i++) {
        event_list alone = {.items = &events->items[i], .count = 1};
        error = time_reads(writer, alone.items->name, &alone, round_ns, costs);
    }
    if (!error && events->count > 1)
        error = time_reads(writer, "all together", events, ROUND_NS, costs);
    table_end(writer);
    if (!error && costs[MODE_DIRECT] > 0)
        advise_mode(writer, costs);
    return error;
}

static void repeat_probes(void *type, long times)
{
    tare_region_t name = TARE_REGION("calibration");
    struct trace_message message = {0};

    switch (*(unsigned *)type) {
    case TRACE_BEGIN:
        while (times--) {
            tare_begin(name);
            tare_end(name);
        }
        break;
    case TRACE_SPAN_BEGIN:
        while (times--) {
            tare_span_begin(name, 1);
            tare_span_end(name, 1);
        }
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

struct copy_buffers {
    char *from, *to;
    size_t size;
};

static void repeat_copies(void *argument, long times)
{
    /* Through a volatile pointer, so that the compiler cannot drop the copies. */
    void *(*volatile really_copy)(void *, const void *, size_t) = memcpy;
    const struct copy_buffers *copy = argument;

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
    struct copy_buffers copy = {.from = memset(NEW(char, COPY_MAX), 1, COPY_MAX),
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

/* libtare has its own copy of the log, which the command's tare_log_redirect does not reach. */
static void silence_libtare(void)
{
    __typeof__(tare_log_redirect) *redirect = dlsym(RTLD_NEXT, "tare_log_redirect");

    redirect(log_nowhere);
}

/* Probes can be timed only while they are traced, and libtare reads its settings when it is loaded.
 * So this process executes itself again with TARE_TRACE set. The file is removed at once, and lives
 * on in its mapping; at exit, libtare would report it as lost. */
static int start_scratch_trace(char **argv)
{
    const char *scratch = getenv(SCRATCH_TRACE), *parent = getenv("TMPDIR");

    if (!has_libtare())
        return -1;
    if (scratch) {
        bool traced = tare_is_traced();
        remove_tree(scratch);
        atexit(silence_libtare);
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
    execv("/proc/self/exe", argv - 1); /* main's whole argv */
    tare_log("cannot start again with a trace: %s", tare_error_text(errno));
    remove_tree(folder);
    return -1;
}

/* Without `events`, it times the default ones. */
static int print_costs(struct table_writer *writer, event_list *events, const char *copy_times_path)
{
    if (!events->count)
        events_find_default(events);
    allow_many_descriptors();
    int error = calibrate_reads(writer, events);
    if (!error) {
        calibrate_probes(writer);
        error = calibrate_copies(writer, copy_times_path);
    }
    tables_end(writer);
    return error;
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
        if (option == 'o')
            path = optarg;
        else if (!error)
            error = events_find(&events, optarg);
    }
    if (optind < argc)
        misused("'%s' is not an option; name events with -e, or a command after --", argv[optind]);
    if (!error)
        error = start_scratch_trace(argv);
    if (!error)
        error = print_costs(&writer, &events, path);
    free(events.items);
    return error != 0;
}

static bool selects_comparison(const char *word)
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

/* The command of a comparison may come without `--`, so its options select that form too. */
static int run(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (selects_comparison(argv[i]))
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
