/* Reads the headers and tables of a loaded object. Unlike dlsym, this runs no constructor, and
 * works before any has run. */
#pragma once

#include <link.h>
#include <stdbool.h>

struct dynamic {
    uintptr_t bias;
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

bool dynamic_defines(struct dynamic object, const char *name);

#pragma GCC visibility pop
