/* `tare record`: its options, and the order of the steps before, during and after the command.
 * The steps themselves are in recording/ and sampling/. */
#include "record.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/number.h"
#include "child.h"
#include "command.h"
#include "events/cpu.h"
#include "format/packed.h"
#include "record/control.h"
#include "record/identity.h"
#include "record/settings.h"
#include "recording/adapters.h"
#include "recording/advice.h"
#include "recording/counter_samples.h"
#include "recording/folder.h"
#include "recording/forward.h"
#include "recording/missing.h"
#include "recording/names.h"
#include "recording/packing.h"
#include "recording/region_events.h"
#include "sampling/sampler.h"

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
    BUDGET,
    SUMMARY,
    REGION_KINDS,
    REGION_NAMES,
    REGION_EVENTS,
    SAMPLE,
    NO_SAMPLE,
    NO_OPENMP,
    KEEP_LIBGOMP,
    NO_MPI,
    NO_PTHREADS,
    NO_KOKKOS
};

#define DEFAULT_INTERVAL (20 * MS)

const struct option record_options[] = {VALUED("output", 'o'),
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
                                        VALUED("budget", BUDGET),
                                        FLAG("summary", SUMMARY),
                                        VALUED("region-events", REGION_EVENTS),
                                        VALUED("region-kinds", REGION_KINDS),
                                        VALUED("region-names", REGION_NAMES),
                                        {"sample", optional_argument, NULL, SAMPLE},
                                        FLAG("no-sample", NO_SAMPLE),
                                        FLAG("no-openmp", NO_OPENMP),
                                        FLAG("keep-libgomp", KEEP_LIBGOMP),
                                        FLAG("no-mpi", NO_MPI),
                                        FLAG("no-pthreads", NO_PTHREADS),
                                        FLAG("no-kokkos", NO_KOKKOS),
                                        LAST_OPTIONS};

/* What the command line asks for. */
struct record_request {
    const char *folder; /* NULL without -o */
    bool force;
    bool is_scratch;   /* see record_timed */
    uint64_t interval; /* ns between the samples of `events` */
    event_list events;
    char *region_events;
    struct adapter_options adapters;
    struct code_sampling_options sampling;
    uint64_t command_ns; /* the result: how long the command has run */
};

/* These options reach the program as the variables that do the same without `tare record`. The
 * value is checked here, where a mistake can still stop the run. */
static void set_variable(int option, const char *value)
{
    static const char *const variables[] = {[PAUSED] = "TARE_PAUSED",
                                            [KINDS] = "TARE_KINDS",
                                            [SKIP] = "TARE_SKIP",
                                            [EVERY] = "TARE_EVERY",
                                            [MAX_CALLS] = "TARE_MAX_CALLS",
                                            [THIN] = "TARE_THIN",
                                            [MAX_SIZE] = "TARE_MAX_SIZE",
                                            [NO_MMAP] = "TARE_NO_MMAP",
                                            [FUNCTIONS] = "TARE_FUNCTIONS",
                                            [BUDGET] = "TARE_BUDGET",
                                            [SUMMARY] = "TARE_SUMMARY",
                                            [REGION_KINDS] = "TARE_REGION_KINDS",
                                            [REGION_NAMES] = "TARE_REGION_NAMES"};
    uint64_t kinds, budget;

    assert((size_t)option < COUNT_OF(variables) && variables[option]);
    if ((option == KINDS || option == REGION_KINDS) && tare_parse_kinds(value, &kinds) != 0)
        misused("'%s' is not " TARE_KINDS_WANTED, value);
    if (option == SKIP || option == EVERY || option == MAX_CALLS)
        count_argument(value);
    if (option == BUDGET && tare_parse_percent(value, &budget) != 0)
        misused("'%s' is not %s", value, TARE_PERCENT_WANTED);
    if (option == MAX_SIZE)
        size_argument(value);
    setenv(variables[option], value, 1);
}

static uint64_t rate_argument(const char *text)
{
    char *unit;
    uint64_t hz = strtoull(text, &unit, 10);

    unit += strspn(unit, " ");
    if (!isdigit((unsigned char)*text) || !hz || hz > SAMPLE_HZ_MAX ||
        (*unit && strcasecmp(unit, "Hz") != 0))
        misused("'%s' is not a number of samples a second, from 1 to %d", text, SAMPLE_HZ_MAX);
    return hz;
}

static int take_option(struct record_request *request, int option)
{
    switch (option) {
    case 'o':
        request->folder = optarg;
        break;
    case 'e':
        return events_find(&request->events, optarg);
    case 'I':
        request->interval = interval_argument(optarg);
        break;
    case 'f':
        request->force = true;
        break;
    case REGION_EVENTS:
        region_events_add(&request->region_events, optarg);
        break;
    case SAMPLE:
        request->sampling.hz = optarg ? rate_argument(optarg) : SAMPLE_HZ;
        request->sampling.is_explicit = true;
        break;
    case NO_SAMPLE:
        request->sampling.hz = 0;
        break;
    case NO_OPENMP:
        request->adapters.no_openmp = true;
        break;
    case NO_MPI:
        request->adapters.no_mpi = true;
        break;
    case NO_PTHREADS:
        request->adapters.no_pthreads = true;
        break;
    case NO_KOKKOS:
        request->adapters.no_kokkos = true;
        break;
    case KEEP_LIBGOMP: /* accepted for older scripts */
        break;
    default:
        set_variable(option, optarg ? optarg : "1");
    }
    return 0;
}

static int parse(int argc, char **argv, struct record_request *request)
{
    int error = 0;

    while (!error) {
        int option = next_option(argc, argv, RECORD_LETTERS, record_options, NULL);
        if (option == -1)
            break;
        error = take_option(request, option);
    }
    if (!error && optind == argc)
        misused("give a command after --");
    if (request->folder && !*request->folder)
        misused("the folder's name is empty");
    if (tare_is_switched_on("TARE_SUMMARY") &&
        (getenv("TARE_SKIP") || getenv("TARE_EVERY") || getenv("TARE_MAX_CALLS")))
        misused("a summary has no calls to thin out");
    /* Samples of code are taken from outside the program, where pauses are not seen. */
    if (tare_is_switched_on("TARE_PAUSED") && !request->sampling.is_explicit)
        request->sampling.hz = 0;
    if (!error)
        error = region_events_pass_on(request->region_events);
    if (!error)
        error = events_add_energy(&request->events);
    return error;
}

static void keep_per_process_events(event_list *events)
{
    size_t kept = 0;

    EACH (event, events)
        if (cpu_is_per_process(event))
            events->items[kept++] = *event;
    events->count = kept;
}

/* So that the other end of a pipe learns when the command closes it. */
static void give_up_input_and_output(void)
{
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO; fd++)
        if (fcntl(fd, F_GETFD) == 0) /* with FD_CLOEXEC it is a file of ours */
            dup2(null, fd);
    close(null);
}

static void sample_counters_until_end(struct counter_samples *samples, struct child *child,
                                      uint64_t interval)
{
    uint64_t due = samples->watch.read_ns;

    if (samples->watch.poll_ns)
        interval = MIN(interval, samples->watch.poll_ns);
    for (;;) {
        due = next_deadline(due, interval);
        if (child_wait(child, due))
            return;
        counter_samples_take(samples);
    }
}

/* Returns 0 once the command has run and ended, -ENOEXEC if its exec has failed, and another error
 * if it was not tried. */
static int run_command(const struct record_request *request, const char *folder,
                       struct child *child, struct code_sampler *sampler, char **command)
{
    static struct counter_samples samples;
    bool has_events = request->events.count > 0;

    give_up_input_and_output();
    allow_many_descriptors();
    if (has_events) {
        watch_without_sampler();
        if (counter_samples_open(&samples, folder, &request->events, child->pid)) {
            child_cancel(child);
            return -ECANCELED;
        }
    }
    code_sampler_start(sampler, child->pid, command);
    bool ran = child_release(child);
    if (has_events) {
        sample_counters_until_end(&samples, child, request->interval);
        counter_samples_close(&samples);
        if (!ran)
            unlink(samples.file.path);
    } else {
        child_wait(child, NO_DEADLINE);
    }
    return ran ? 0 : -ENOEXEC;
}

static void prepare_environment(const struct record_request *request,
                                const struct recording_folder *folder, char **command)
{
    OWNED *run = text_of("%" PRIx64, tare_claim_run(folder->claim.path));

    setenv("TARE_TRACE", folder->path, 1);
    setenv("TARE_RUN", run, 1);
    setenv(CLAIM_VARIABLE, folder->claim.path, 1);
    adapters_load(request->adapters, command);
    forward_variables();
}

/* So that a trace with no events can still be read. */
static void write_empty_file(const struct record_request *request,
                             const struct recording_folder *folder, const struct child *child)
{
    static struct counter_samples samples;

    if (counter_samples_open(&samples, folder->path, &request->events, 0) != 0)
        return;
    samples.is_killed = WIFSIGNALED(child->status);
    counter_samples_close(&samples);
}

/* After a command that has run: says what the trace lacks, gives advice, and packs the files. */
static void finish(const struct record_request *request, const struct recording_folder *folder,
                   int listener, char **command, const struct child *child,
                   const struct sample_output *sampled)
{
    bool left_out = request->adapters.no_openmp || request->adapters.no_mpi ||
                    request->adapters.no_pthreads || request->adapters.no_kokkos ||
                    getenv("TARE_KINDS") || getenv("TARE_PAUSED");
    bool is_empty = missing_log(folder, listener, command, left_out, sampled->samples);

    if (is_empty && (!folder->in_job || sampled->samples))
        write_empty_file(request, folder, child);
    if (request->is_scratch)
        return;
    advice_log(folder);
    pack_files(folder, child->pid);
    if (!sampled->is_summary)
        EACH (path, &sampled->paths)
            trace_pack(*path);
    if (!request->folder && tare_is_first_rank() && access(folder->path, F_OK) == 0)
        tare_log("the trace is in %s", folder->path);
}

static int record_in(struct record_request *request, const struct recording_folder *folder,
                     char **command)
{
    bool samples_node = request->events.count && tare_claim_node(folder->claim.path);
    int listener = missing_listen(folder);
    struct code_sampler sampler;
    const struct sample_output *sampled = &sampler.tasks.output;
    struct child child;

    /* Of the ranks on a node, one samples the node's counters. */
    if (folder->in_job && !samples_node)
        keep_per_process_events(&request->events);
    code_sampler_prepare(&sampler, request->sampling, folder);
    request->adapters.timers = sampler.method == SAMPLER_TIMERS;
    prepare_environment(request, folder, command);
    int error = child_prepare(&child, command);
    if (!error)
        error = run_command(request, folder->path, &child, &sampler, command);
    request->command_ns = child.ended - child.released;
    code_sampler_stop(&sampler, WIFSIGNALED(child.status));
    if (error)
        EACH (path, &sampled->paths)
            unlink(*path);
    names_store_sampled(&sampled->paths);
    if (!folder->nested && error) {
        /* Otherwise the corrected command would be refused because of an earlier trace. */
        tare_claim_release(folder->claim.path, samples_node);
    } else if (!folder->nested) {
        names_store(folder, child.pid);
        finish(request, folder, listener, command, &child, sampled);
    }
    path_list_free(&sampler.tasks.output.paths);
    tare_claim_settle(folder->claim.path);
    if (listener >= 0)
        close(listener);
    if (error && error != -ENOEXEC)
        return 1;
    return child_status(&child);
}

static int record(struct record_request *request, char **command)
{
    struct recording_folder folder;
    int error = folder_prepare(&folder, request->folder, request->force);
    int status = error ? 1 : record_in(request, &folder, command);

    free(folder.path);
    return status;
}

int record_timed(int argc, char **argv, bool is_scratch, uint64_t *command_ns)
{
    struct record_request request = {
        .is_scratch = is_scratch, .interval = DEFAULT_INTERVAL, .sampling.hz = SAMPLE_HZ};
    int error = parse(argc, argv, &request);
    int status = error ? 1 : record(&request, argv + optind);

    free(request.events.items);
    free(request.region_events);
    *command_ns = request.command_ns;
    return status;
}

static int run(int argc, char **argv)
{
    uint64_t command_ns;

    return record_timed(argc, argv, false, &command_ns);
}

const struct command record_command = {
    "record", "trace a command",
    "Usage: tare record [-o DIR] [-e EVENTS] [-I INTERVAL] [OPTION...] -- COMMAND...\n"
    "Traces the regions, spans, threads, OpenMP, MPI and Kokkos kernels of a command and of\n"
    "its children, and samples their hot code.\n\n"
    "  -o, --output DIR         default: tare-trace, numbered if that is taken\n"
    "  -f, --force              replace an earlier trace in DIR\n"
    "  -e, --events EVENTS      counters to sample: comma-separated names or globs\n"
    "  -I, --interval INTERVAL  how often to sample them; default: 20ms\n"
    "  --region-events EVENTS   counters that each region reads at its begin and its end\n"
    "  --region-kinds KINDS     the kinds of regions that read them; default: user\n"
    "  --region-names GLOBS     or the regions with these names; !GLOB leaves some out\n"
    "  --budget PERCENT         keep tare's cost within this, as in 5%, by recording less\n"
    "  --summary                keep only totals, in files that do not grow\n"
    "  --sample[=HZ]            sample hot code HZ times a second (default: 199), with timer\n"
    "                           signals if perf_event is not allowed\n"
    "  --no-sample              do not sample hot code\n"
    "  --paused                 record nothing until `tare ctl DIR resume` or tare_resume()\n"
    "  --kinds KINDS            only these kinds of regions: user, functions, omp, mpi, ...\n"
    "  --skip N                 leave each region's first N calls out of the trace\n"
    "  --every N                trace one call in N\n"
    "  --max-calls N            trace at most N calls of a region on a thread\n"
    "  --thin GLOB              apply the three options above only to these regions\n"
    "  --max-size SIZE          cap each process's file, as in 500M\n"
    "  --no-mmap                write the files with pwrite, not through shared mappings\n"
    "  --functions GLOBS        only these functions of an -finstrument-functions build\n"
    "  --no-openmp, --no-mpi, --no-pthreads, --no-kokkos\n"
    "                           do not trace that library\n",
    run};
