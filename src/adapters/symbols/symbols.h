/* Names for the addresses of this process, read from its own files. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct place {
    const char *function; /* demangled; NULL if it is not known */
    const char *module;   /* the base name of the program or library */
    uintptr_t offset;     /* in the module */
    const char *file;     /* a base name; NULL if it is not known or was not asked for */
    int line;
};

/* The caller keeps other threads out. The texts live until the process ends. */
struct place symbols_find(uintptr_t address, bool with_line);

/* Reads the names of every module that uses `symbol`. After that, finding a function in one of them
 * allocates nothing, which a signal handler needs. */
void symbols_prepare(const char *symbol);

/* A copy from malloc if it is a C++ name that can be demangled, or else NULL. */
char *symbols_demangle(const char *name);
