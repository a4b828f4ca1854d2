/* An index of debugging information: from an address to its compilation unit, and to the
 * functions that hold it. A unit's functions are listed when the first address in it is asked
 * for.
 *
 * Ownership: units_list allocates the index, and units_free frees it. It points into the
 * `Dwarf`, which must outlive it.
 * Threads: one at a time, since a search may add to the index. It calls malloc. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/array.h"

#define NO_SCOPE UINT32_MAX

struct code_range {
    uint64_t start, end;
    uint32_t index; /* of a unit or of a scope */
};

typedef ARRAY(struct code_range) code_ranges;

/* A function's definition, or an inlined copy of one. */
struct scope {
    Dwarf_Die entry;
    uint32_t outer; /* into which it was inlined, or NO_SCOPE */
};

struct unit {
    Dwarf_Die entry; /* has the lines */
    Dwarf_Die root;  /* has the functions: the same, unless they are in a .dwo file */
    bool is_listed;
    ARRAY(struct scope) scopes;
    code_ranges ranges;
};

struct units {
    ARRAY(struct unit) all;
    code_ranges ranges;
};

/* When memory runs out, fewer addresses are found. */
void units_list(struct units *units, Dwarf *dwarf);
void units_free(struct units *units);

/* Each gives NULL if there is none. */
struct unit *unit_at(struct units *units, uint64_t address);
struct scope *innermost_scope_at(const struct unit *unit, uint64_t address);
struct scope *outer_scope(const struct unit *unit, const struct scope *scope);
