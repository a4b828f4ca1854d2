/* The binaries (the program and its libraries) in which this process has met code that needs a
 * name.
 *
 * Ownership: a module is never released, even when its binary is unloaded.
 * Threads: any, on the spare stack. The caller must not hold the lock. */
#pragma once

#include "base/objects.h"
#include "symbols/name.h"

struct module {
    struct object object;
    const char *label; /* its base name, with a number if another has the same */
    const char *path;
    uint64_t stamp;         /* see symbols/binary.h */
    struct symbols symbols; /* read only when names are needed at once */
    bool is_loaded, has_read_binary;
    _Atomic bool has_read_lines;
    _Atomic uint32_t note; /* see tare_binary_note */
    struct module *next;
};

static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return module->object.start <= address && address < module->object.end;
}

/* NULL for an address in none, or when memory runs out. */
struct module *module_at(uintptr_t address);

/* Calls `forget` for each that has been unloaded since the last time, with the lock held. */
void modules_find_unloaded(void (*forget)(uintptr_t start, uintptr_t end));
