/* Calls PAPI through dlsym, so that one process can compare our build of libpapi with an unmodified
 * one. Any failure ends the process. */
#pragma once

#include <dlfcn.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

#define PAPI_FUNCTION(library, name) ((__typeof__(name) *)dlsym(library, #name))

static inline void require(int condition, const char *what)
{
    if (!condition) {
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
    if (*set == PAPI_NULL)
        require(PAPI_FUNCTION(library, PAPI_create_eventset)(set) == PAPI_OK, name);
    require(PAPI_FUNCTION(library, PAPI_add_named_event)(*set, name) == PAPI_OK, name);
}
