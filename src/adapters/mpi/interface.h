/* Between libtare-mpi, which knows no MPI, and the modules, each of which is built for one ABI. */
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

struct module {
    /* `library` is a handle of dlopen. A module serves one library, and refuses any other. */
    bool (*attach)(void *library);
    void *wrappers[CALL_COUNT];
};

extern const struct module tare_mpi_module;

/* A list of calls.h without its parentheses: alone, or after another item. */
#define ONLY(...) __VA_ARGS__
#define REST(...) __VA_OPT__(, ) __VA_ARGS__
