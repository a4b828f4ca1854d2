/* What passes between the two parts of the MPI adapter. libtare-mpi, in dispatch/, exports MPI's
 * names and knows no MPI. It loads a module, from module/, which is built for one ABI and has the
 * wrappers.
 *
 * Ownership: targets are libtare-mpi's, and a module is static. Neither is ever freed or unloaded.
 * Threads: neither changes once it is in use, so any thread may read them. */
#pragma once

#include <stdbool.h>

enum {
#define CALL(name, ...) CALL_##name,
#include "src/adapters/mpi/calls.h"
#undef CALL
    CALL_COUNT
};

/* Where one exported name leads. */
struct target {
    void *next;    /* what the caller would have reached without tare */
    void *wrapper; /* if set, it is called instead, with this target and the caller first */
    bool is_pmpi;  /* the name starts with PMPI_ */
    bool is_tool;  /* `next` is another tool's wrapper, and not the library's own function */
};

struct mpi_module {
    /* `library` is a handle of dlopen. A module serves one library, and refuses any other. */
    bool (*attach)(void *library);
    void *wrappers[CALL_COUNT];
};

extern const struct mpi_module tare_mpi_module;

/* These take the parentheses off a list of calls.h. The second is for one that follows an item. */
#define LIST(...) __VA_ARGS__
#define COMMA_LIST(...) __VA_OPT__(, ) __VA_ARGS__
