/* Tells to which family an MPI library belongs, by its ABI, and loads the module for that family.
 *
 * Ownership: a module and libtare stay loaded for good.
 * Threads: any thread may call it, but no signal handler, since it calls dlopen. */
#pragma once

#include "adapters/mpi/interface.h"
#include "base/log.h"

#pragma GCC visibility push(hidden)

/* NULL, after a notice, if the calls of this handle of dlopen must pass through. */
const struct mpi_module *module_for(void *library);

/* Whether libtare can be loaded, and is of this build. */
bool has_own_libtare(void);

/* A function of libtare, or NULL. Only a process that calls MPI pays for loading it. */
void *from_libtare(const char *name);

#pragma GCC visibility pop

#define FROM_LIBTARE(function) ((__typeof__(function) *)from_libtare(#function))

/* As tare_log, if libtare can be loaded. */
#define NOTICE(...)                                                                                \
    ({                                                                                             \
        __auto_type log_ = FROM_LIBTARE(tare_log);                                                 \
        if (log_)                                                                                  \
            log_(__VA_ARGS__);                                                                     \
    })
