#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "child.h"
#include "command.h"
#include "events/cpu.h"
#include "record/control.h"
#include "record/identity.h"
#include "recording/adapters.h"
#include "recording/folder.h"
#include "recording/samples.h"

enum {
    PAUSED = OPTION_OWN,
    KINDS,
    SKIP,
    EVERY,
    MAX_CALLS,
    THIN,
    MAX_SIZE,
    NO_MMAP,
    FUNCTIONS,
    NO_OPENMP,
    KEEP_LIBGOMP,
    NO_MPI
};

static const struct option options[] = {VALUED("output", 'o'),
                                        VALUED("events", 'e'),
                                        VALUED("interval", 'I'),
                                        FLAG("force", 'f'),
                                        FLAG("paused", PAUSED),
                                        VALUED("kinds", KINDS),
                                        VALUED("skip", SKIP),
                                        VALUED("every", EVERY),
                                        VALUED("max-calls", MAX_CALLS),
                                        VALUED("thin", THIN),
                                        VALUED("max-size", MAX_SIZE),
                                        FLAG("no-mmap", NO_MMAP),
                                        VALUED("functions", FUNCTIONS),
                                        FLAG("no-openmp", NO_OPENMP),
                                        FLAG("keep-libgomp", KEEP_LIBGOMP),
                                        FLAG("no-mpi", NO_MPI),
                                        LAST_OPTIONS};

struct request {
    const char *folder;
    bool force;
    uint64_t interval;
    event_list events;
    struct adapters adapters;
};

/* These options reach the program as the variables that do the same without the tool. */
static void set_variable(int option, const char *value)
{
    static const char *const variables[] = {
        [PAUSED] = "TARE_PAUSED",       [KINDS] = "TARE_KINDS",
        [SKIP] = "TARE_SKIP",           [EVERY] = "TARE_EVERY",
        [MAX_CALLS] = "TARE_MAX_CALLS", [THIN] = "TARE_THIN",
        [MAX_SIZE] = "TARE_MAX_SIZE",   [NO_MMAP] = "TARE_NO_MMAP",
        [FUNCTIONS] = "TARE_FUNCTIONS"};
    uint64_t kinds;

    if (option == KINDS && tare_parse_kinds(value, &kinds) != 0)
        misused("'%s' is not " TARE_KINDS_WANTED, value);
    if (option == SKIP || option == EVERY || option == MAX_CALLS)
        count_argument(value);
    if (option == MAX_SIZE)
        size_argument(value);
    setenv(variables[option], value, 1);
}

static int parse(int argc, char **argv, struct request *request)
{
    int error = 0;

    for (int option;
         !error && (option = next_option(argc, argv, "+o:e:I:fh", options, NULL)) != -1;) {
        if (option == 'o')
            request->folder = optarg;
        else if (option == 'e')
            error = events_find(&request->events, optarg);
        else if (option == 'I')
            request->interval = interval_argument(optarg);
        else if (option == 'f')
            request->force = true;
        else if (option == NO_OPENMP)
            request->adapters.no_openmp = true;
        else if (option == KEEP_LIBGOMP)
            request->adapters.keep_libgomp = true;
        else if (option == NO_MPI)
            request->adapters.no_mpi = true;
        else
            set_variable(option, optarg ? optarg : "1");
    }
    if (!error && optind == argc)
        misused("give a command after --");
    if (request->folder && !*request->folder)
        misused("the folder's name is empty");
    return error;
}

static void keep_own_events(event_list *events)
{
    size_t kept = 0;

    EACH (event, events)
        if (cpu_is_per_process(event))
            events->items[kept++] = *event;
    events->count = kept;
}

static int sample_until_end(const struct request *request, const char *folder, struct child *child)
{
    static struct samples samples;

    allow_many_descriptors();
    if (request->events.count && samples_open(&samples, folder, &request->events, child->pid)) {
        child_cancel(child);
        return -1;
    }
    uint64_t interval =
        MIN(request->interval, samples.watch.poll_ns ? samples.watch.poll_ns : UINT64_MAX);
    uint64_t due = request->events.count ? clock_ns(CLOCK_MONOTONIC) : UINT64_MAX / 2;
    bool ran = child_release(child);
    while (!child_wait(child, due = next_deadline(due, interval)))
        samples_take(&samples);
    if (request->events.count)
        samples_close(&samples);
    if (!ran) {
        /* Or the corrected command would be refused for an earlier trace. */
        if (request->events.count && folder_count_files(folder) == 1)
            unlink(samples.file.path);
    } else if (!request->adapters.in_job && !folder_count_files(folder)) {
        tare_log("nothing was recorded: the command ran no region of tare.h, OpenMP or MPI");
        if (samples_open(&samples, folder, &request->events, 0) == 0)
            samples_close(&samples);
    }
    return 0;
}

static int record(struct request *request, char **command)
{
    uint64_t run = tare_run_id(true);
    struct child child;

    request->adapters.in_job = run != 0;
    run = run ? run : clock_ns(CLOCK_REALTIME) ^ (uint64_t)getpid() << 40;
    OWNED *folder = folder_prepare(request->folder, run, request->force);
    OWNED *run_text = text_of("%" PRIx64, run);
    if (!folder)
        return 1;
    if (request->adapters.in_job && request->events.count && !folder_claim_node(folder, run))
        keep_own_events(&request->events);
    setenv("TARE_TRACE", folder, 1);
    setenv("TARE_RUN", run_text, 1);
    adapters_load(request->adapters, command);
    if (child_prepare(&child, command) || sample_until_end(request, folder, &child))
        return 1;
    if (!request->folder && tare_is_first_rank())
        tare_log("the trace is in %s", folder);
    return child_status(&child);
}

static int run(int argc, char **argv)
{
    struct request request = {.interval = 20 * MS};
    int status = parse(argc, argv, &request) ? 1 : record(&request, argv + optind);

    free(request.events.items);
    return status;
}

const struct command record_command = {
    "record", "trace a command",
    "Usage: tare record [-o DIR] [-e EVENTS] [-I INTERVAL] [OPTION...] -- COMMAND...\n"
    "Traces the regions, spans, OpenMP and MPI of a command and of its children.\n\n"
    "  -o, --output DIR         default: tare-trace, numbered if that is taken\n"
    "  -f, --force              replace an earlier trace in DIR\n"
    "  -e, --events EVENTS      counters to sample: names and globs, with commas\n"
    "  -I, --interval INTERVAL  how often; default: 20ms\n"
    "  --paused                 wait for `tare ctl DIR resume` or tare_resume()\n"
    "  --kinds KINDS            only these of user, functions, omp, mpi, omp-sync, ...\n"
    "  --skip N                 leave each region's first N calls out of the trace\n"
    "  --every N                trace one call in N\n"
    "  --max-calls N            trace at most N calls of a region on a thread\n"
    "  --thin GLOB              the regions that these three apply to; default: all\n"
    "  --max-size SIZE          cap each process's file, as in 500M\n"
    "  --no-mmap                write without shared mappings\n"
    "  --functions GLOBS        only these functions of an -finstrument-functions build\n"
    "  --keep-libgomp           do not run GCC's OpenMP programs on LLVM's libomp\n"
    "  --no-openmp, --no-mpi    do not load that adapter\n",
    run};
