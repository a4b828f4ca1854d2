/* Finds the program and the libraries that are loaded into this process. Unlike dlsym and dladdr,
 * it does not wait for another thread to finish a library's constructor.
 *
 * Ownership: it allocates nothing. The pointers are the loader's, valid until the object is
 * unloaded.
 * Threads: any. It takes the lock of dl_iterate_phdr. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct object {
    const char *name;          /* as the loader has it: empty for the program, and maybe relative */
    uintptr_t bias;            /* what the loader has added to the addresses in its file */
    uintptr_t start, end;      /* of all its segments in memory */
    const ElfW(Dyn) * dynamic; /* its dynamic section, or NULL */
};

/* The first one in the order of loading that `matches`. None is unloaded during that call. */
bool tare_object_find(bool (*matches)(const struct object *object, void *context), void *context,
                      struct object *found);

bool tare_object_at(uintptr_t address, struct object *found);

/* For a message: the path of the library or program that holds `address`. */
const char *object_path(const void *address);
