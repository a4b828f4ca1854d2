/* Sets the variables that load tare's adapters into an unmodified command. Each adapter decides
 * inside the process whether there is anything for it to do.
 *
 * Ownership: it keeps nothing.
 * Threads: tare's main thread only. It changes the environment. */
#pragma once

#include <stdbool.h>

struct adapter_options {
    bool no_openmp, no_mpi, no_pthreads, no_kokkos;
    bool timers; /* that sample the code */
};

void adapters_load(struct adapter_options options, char *const *command);
