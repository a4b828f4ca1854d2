/* One of two builds of libpapi in a process. */
#pragma once

#include <dlfcn.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#define PAPI_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static inline void require(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(2);
    }
}

/* NULL stands for the one that the program is linked against. */
static inline void *papi_open(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_DEEPBIND);

    require(library &&
                PAPI_FUNCTION(library, PAPI_library_init)(PAPI_VER_CURRENT) == PAPI_VER_CURRENT,
            "initialising PAPI");
    return library;
}

static inline void papi_add(void *library, int *set, const char *name)
{
    require((*set != PAPI_NULL || !PAPI_FUNCTION(library, PAPI_create_eventset)(set)) &&
                !PAPI_FUNCTION(library, PAPI_add_named_event)(*set, name),
            name);
}
