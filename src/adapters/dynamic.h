/* Reads the headers and tables of a loaded object, which is the program or a shared library. Unlike
 * dlsym, this neither runs a constructor nor waits for one, and leaves dlerror alone.
 *
 * Ownership: it allocates nothing. Results point into the object, and last while that is loaded.
 * Threads: it takes no lock, so any thread and any signal handler may call it. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* An object's dynamic section. */
struct dynamic {
    uintptr_t bias;            /* what the loader has added to the addresses in the file */
    const ElfW(Dyn) * entries; /* may be NULL */
};

#pragma GCC visibility push(hidden)

/* The segment of this PT_ type that holds `address`, or NULL. */
const ElfW(Phdr) *
    dynamic_segment(const struct dl_phdr_info *object, unsigned type, uintptr_t address);

struct dynamic dynamic_of(const struct dl_phdr_info *object);

/* The entry with this DT_ tag, or 0 or NULL. */
uintptr_t dynamic_number(struct dynamic object, int tag);
const void *dynamic_table(struct dynamic object, int tag);

/* The object's definition of `name` in the default version, or NULL. */
const ElfW(Sym) * dynamic_symbol(struct dynamic object, const char *name);
void *dynamic_function(struct dynamic object, const char *name);

bool dynamic_defines_version(struct dynamic object, const char *name);

/* A symbol that an object refers to, and the word in which the loader puts its address. */
struct import {
    const char *name;
    const ElfW(Sym) * symbol;
    void **slot;
    bool is_call; /* the loader may fill that word only at the first call */
};

/* Gives `visit` each import until it returns true, and returns whether it has. */
bool dynamic_find_import(struct dynamic object, bool (*visit)(struct import import, void *context),
                         void *context);

#pragma GCC visibility pop
