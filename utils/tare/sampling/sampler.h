/* Samples the program counters of a recorded command, on a thread of its own. Where it cannot, it
 * says so and the recording goes on. */
#pragma once

#include <pthread.h>

#include "perf_source.h"
#include "timer_source.h"

enum {
    SAMPLE_HZ = 199, /* a prime, so that it keeps step with few programs */
    SAMPLE_HZ_MAX = 10000
};

struct sample_wishes {
    uint64_t hz;   /* 0 for no samples */
    bool is_asked; /* so timers may be put into the program */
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
    int stop; /* an eventfd */
};

/* Before the command is forked: chooses the method, and sets the variables that it needs. */
void code_sampler_prepare(struct code_sampler *sampler, struct sample_wishes wishes,
                          const struct folder *folder);

/* Before the command's exec, with all signals blocked. */
void code_sampler_start(struct code_sampler *sampler, pid_t pid, char *const *command);

/* Closes the files, whose paths stay in `tasks.output` for the caller to free. */
void code_sampler_stop(struct code_sampler *sampler, bool was_killed);
