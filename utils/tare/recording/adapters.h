/* Sets the variables that load tare's adapters into an unmodified command. Each adapter decides
 * inside the process whether there is anything for it to do. */
#pragma once

#include <stdbool.h>

struct adapters {
    bool no_openmp, no_mpi, no_pthreads, no_kokkos;
    bool timers; /* that sample the code */
};

void adapters_load(struct adapters wishes, char *const *command);
