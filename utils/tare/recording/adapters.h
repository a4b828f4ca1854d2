/* Sets the variables that load tare's adapters into an unmodified command. */
#pragma once

#include <stdbool.h>

struct adapters {
    bool no_openmp, keep_libgomp, no_mpi;
    bool in_job;
};

void adapters_load(struct adapters wishes, char *const *command);
