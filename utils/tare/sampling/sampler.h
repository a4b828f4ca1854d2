/* Samples the program counters of a recorded command, by perf_event or else by timers inside the
 * command. Where it cannot, it says so and the recording goes on.
 *
 * Ownership: the folder must outlive the sampler. code_sampler_stop releases all but the paths.
 * Threads: the main thread calls these. From start to stop, a thread of the sampler's own uses
 * the struct, and nothing else may. */
#pragma once

#include <pthread.h>

#include "perf_source.h"
#include "timer_source.h"

enum {
    SAMPLE_HZ = 199, /* a prime, so that it keeps step with few programs */
    SAMPLE_HZ_MAX = 10000
};

struct code_sampling_options {
    uint64_t hz;      /* 0 for no samples */
    bool is_explicit; /* --sample was given, which allows timers inside the program */
};

struct code_sampler {
    enum {
        SAMPLER_OFF,
        SAMPLER_PERF,
        SAMPLER_TIMERS
    } method;
    bool with_kernel, is_running;
    struct perf_source perf;
    struct timer_source timers;
    struct tasks tasks;
    struct sample_file *command; /* see CODE_COMMAND */
    pthread_t thread;
    int stop; /* an eventfd that tells the thread to end */
};

/* Before the command is forked: chooses the method, and sets the variables that it needs. */
void code_sampler_prepare(struct code_sampler *sampler, struct code_sampling_options options,
                          const struct recording_folder *folder);

/* Before the command's exec, with all signals blocked. */
void code_sampler_start(struct code_sampler *sampler, pid_t pid, char *const *command);

/* Closes the files, whose paths stay in `tasks.output` for the caller to free. */
void code_sampler_stop(struct code_sampler *sampler, bool was_killed);
