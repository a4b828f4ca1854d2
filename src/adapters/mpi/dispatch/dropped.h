/* Loads the MPI library that the linker has dropped from a program. That happens if the program is
 * linked with -ltare-mpi and uses only functions that this library defines. Release 1.0 made up for
 * it by linking MPI itself, and its programs must go on working.
 *
 * Ownership: the MPI library stays loaded for good.
 * Threads: any thread may call it, but no signal handler, since it calls dlopen. */
#pragma once

#include "adapters/dynamic.h"

/* Does nothing unless the object imports `name`. The caller has found no MPI that defines it. */
__attribute__((visibility("hidden"))) void dropped_mpi_load(struct dynamic tables,
                                                            const char *name);
