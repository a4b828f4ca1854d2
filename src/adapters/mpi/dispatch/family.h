/* Tells which ABI an MPI library has, and loads the module for it. */
#pragma once

#include "adapters/mpi/interface.h"
#include "base/log.h"

#pragma GCC visibility push(hidden)

/* NULL, after a notice, if the calls of this handle of dlopen must pass through. */
const struct module *module_for(void *library);

/* Whether libtare can be loaded, and is of this build. */
bool has_own_libtare(void);

/* A function of libtare, or NULL. Only a process that calls MPI pays for loading it. */
void *from_libtare(const char *name);

#pragma GCC visibility pop

#define FROM_LIBTARE(function) ((__typeof__(function) *)from_libtare(#function))

#define NOTICE(...)                                                                                \
    ({                                                                                             \
        __auto_type log_ = FROM_LIBTARE(tare_log);                                                 \
        if (log_)                                                                                  \
            log_(__VA_ARGS__);                                                                     \
    })
