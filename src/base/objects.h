/* The program and the libraries that are loaded into this process. None of this allocates, or waits
 * for a library's constructor as dlsym and dladdr do. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct object {
    const char *name; /* as the loader has it: empty for the program, and maybe relative */
    uintptr_t bias, start, end;
    const ElfW(Dyn) * dynamic;
};

/* The first one in the order of loading that `matches`. None is unloaded during that call. */
bool tare_object_find(bool (*matches)(const struct object *object, void *context), void *context,
                      struct object *found);

bool tare_object_at(uintptr_t address, struct object *found);

/* For a message: the path of the library or program that holds `address`. */
const char *object_path(const void *address);
