#include "sampler.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "analysis/output/text.h"
#include "base/clock.h"
#include "base/log.h"
#include "format/code_file.h"
#include "record/job.h"
#include "record/settings.h"

enum {
    PERF_PAUSE_MS = 500,
    TIMERS_PAUSE_MS = 50,   /* short, since a process's mappings are gone when it has ended */
    SETTLED_NS = 1000 * 100 /* a younger record may have an older one still to come elsewhere */
};

static const char *cause_of(int error)
{
    if (error == -EACCES || error == -EPERM)
        return "perf_event is not allowed here (see kernel.perf_event_paranoid)";
    return error == -ENOMEM ? "perf_event has no locked memory left (see ulimit -l)"
                            : "perf_event is not available here";
}

static void give_up(struct code_sampler *sampler, const char *cause, const char *advice)
{
    sampler->method = SAMPLER_OFF;
    if (!sampler->tasks.output.folder->in_job || tare_is_first_rank())
        tare_log("hot code is not sampled: %s%s", cause, advice);
}

static void prepare_timers(struct code_sampler *sampler)
{
    int error = timer_source_open(&sampler->timers, sampler->tasks.output.period_ns);

    if (error) {
        give_up(sampler, tare_error_text(error), "");
        return;
    }
    sampler->method = SAMPLER_TIMERS;
    sampler->tasks.reads_proc = true;
    sampler->tasks.output.source = CODE_FROM_TIMERS;
}

void code_sampler_prepare(struct code_sampler *sampler, struct code_sampling_options options,
                          const struct recording_folder *folder)
{
    struct sample_output *output = &sampler->tasks.output;

    *sampler = (struct code_sampler){.tasks.output.folder = folder};
    output->is_summary = tare_is_switched_on("TARE_SUMMARY");
    if (!options.hz || folder->nested) /* the outer recorder samples all that it has started */
        return;
    output->period_ns = 1000000000 / options.hz;
    int error = perf_source_permission(&sampler->with_kernel);
    if (!error) {
        sampler->method = SAMPLER_PERF;
        output->source = sampler->with_kernel ? CODE_FROM_PERF : CODE_FROM_USER_PERF;
    } else if (options.is_explicit) {
        prepare_timers(sampler);
    } else {
        give_up(sampler, cause_of(error), "; --sample uses timers, and --no-sample is silent");
    }
}

static void *read_perf(void *argument)
{
    struct code_sampler *sampler = argument;
    __auto_type polls = &sampler->perf.polls;

    *PUSH(polls) = (struct pollfd){.fd = sampler->stop, .events = POLLIN};
    while (!polls->items[polls->count - 1].revents) {
        perf_source_read(&sampler->perf, &sampler->tasks,
                         clock_ns(CLOCK_MONOTONIC_RAW) - SETTLED_NS);
        poll(polls->items, polls->count, PERF_PAUSE_MS);
        EACH (ring, polls)
            if (ring->revents & POLLHUP) /* it would say so again at once */
                ring->fd = -1;
    }
    perf_source_read(&sampler->perf, &sampler->tasks, UINT64_MAX);
    return NULL;
}

static void *read_timers(void *argument)
{
    struct code_sampler *sampler = argument;
    struct pollfd stop = {.fd = sampler->stop, .events = POLLIN};

    while (!stop.revents) {
        poll(&stop, 1, TIMERS_PAUSE_MS);
        timer_source_read(&sampler->timers, &sampler->tasks);
    }
    return NULL;
}

static int start_thread(struct code_sampler *sampler)
{
    sampler->stop = eventfd(0, EFD_CLOEXEC);
    if (sampler->stop < 0)
        return -errno;
    int error = pthread_create(&sampler->thread, NULL,
                               sampler->method == SAMPLER_PERF ? read_perf : read_timers, sampler);
    if (error)
        close(sampler->stop);
    sampler->is_running = !error;
    return -error;
}

static void start_sampling(struct code_sampler *sampler, pid_t command)
{
    int error = 0;

    if (sampler->method == SAMPLER_PERF)
        error = perf_source_open(&sampler->perf, command, sampler->tasks.output.period_ns,
                                 sampler->with_kernel);
    if (error)
        give_up(sampler, error == -EMFILE ? tare_error_text(error) : cause_of(error), "");
    if (sampler->method == SAMPLER_OFF)
        return;
    error = start_thread(sampler);
    if (error) {
        perf_source_close(&sampler->perf);
        give_up(sampler, tare_error_text(error), "");
    }
}

/* A file with no samples, for the command line and its start and end. If the command is a script,
 * only the recorder knows how long it has taken. */
static void open_command_file(struct code_sampler *sampler, char *const *command)
{
    struct sample_output *output = &sampler->tasks.output;
    size_t words = 0;

    while (command[words])
        words++;
    OWNED *text = text_joined((const char **)command, words, " ");
    sampler->command = sample_file_open(output, getpid(), "tare", clock_ns(CLOCK_MONOTONIC_RAW));
    output->error = 0; /* it has no samples to lose */
    if (sampler->command)
        sample_file_set_command(sampler->command, text);
}

void code_sampler_start(struct code_sampler *sampler, pid_t pid, char *const *command)
{
    if (!sampler->tasks.output.folder->in_job)
        open_command_file(sampler, command);
    start_sampling(sampler, pid);
}

void code_sampler_stop(struct code_sampler *sampler, bool was_killed)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC_RAW);

    if (sampler->is_running) {
        eventfd_write(sampler->stop, 1);
        pthread_join(sampler->thread, NULL);
        close(sampler->stop);
    }
    perf_source_close(&sampler->perf);
    if (sampler->timers.shared)
        timer_source_close(&sampler->timers);
    tasks_close(&sampler->tasks);
    if (sampler->command)
        sample_file_close(sampler->command, was_killed ? 0 : now);
    int error = sampler->tasks.output.error;
    if (error && error != -ENOENT) /* the loss of the folder has a message of its own */
        tare_log("the samples of hot code are incomplete: %s",
                 error == -EFBIG ? "they reached the size limit" : tare_error_text(error));
}
