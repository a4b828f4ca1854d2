#include "symbols/scopes.h"

#include <dwarf.h>
#include <stdlib.h>

enum {
    NESTING_MAX = 1024 /* limits the stack that a damaged file can take */
};

/* The linker gives the address 0 to code that it has left out. */
static void add_ranges(code_ranges *ranges, Dwarf_Die *entry, uint32_t index)
{
    Dwarf_Addr base, start, end;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (!start || start >= end)
            continue;
        struct code_range *range = ARRAY_APPEND(ranges);
        if (range)
            *range = (struct code_range){.start = start, .end = end, .index = index};
    }
}

/* Of those with one start, an inner scope comes last. */
static int compare_ranges(const void *first, const void *second)
{
    const struct code_range *a = first, *b = second;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort_ranges(code_ranges *ranges)
{
    if (ranges->count)
        qsort(ranges->items, ranges->count, sizeof *ranges->items, compare_ranges);
}

/* The last that starts at or before the address, or NULL. */
static const struct code_range *last_range_from(const code_ranges *ranges, uint64_t address)
{
    size_t low = 0, high = ranges->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (ranges->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &ranges->items[low - 1] : NULL;
}

/* From the units themselves, since clang writes no table of address ranges. */
void units_list(struct units *units, Dwarf *dwarf)
{
    Dwarf_CU *position = NULL;
    Dwarf_Die entry;

    while (dwarf_get_units(dwarf, position, &position, NULL, NULL, &entry, NULL) == 0) {
        struct unit *unit = entry.addr ? ARRAY_APPEND(&units->all) : NULL;
        if (!unit)
            continue;
        unit->entry = entry;
        unit->root = entry;
        add_ranges(&units->ranges, &entry, units->all.count - 1);
    }
    sort_ranges(&units->ranges);
}

void units_free(struct units *units)
{
    for (size_t i = 0; i < units->all.count; i++) {
        free(units->all.items[i].scopes.items);
        free(units->all.items[i].ranges.items);
    }
    free(units->all.items);
    free(units->ranges.items);
}

static uint32_t add_scope(struct unit *unit, Dwarf_Die *entry, uint32_t outer)
{
    struct scope *scope = ARRAY_APPEND(&unit->scopes);

    if (!scope)
        return NO_SCOPE;
    *scope = (struct scope){.entry = *entry, .outer = outer};
    add_ranges(&unit->ranges, entry, unit->scopes.count - 1);
    return unit->scopes.count - 1;
}

static bool was_left_out(Dwarf_Die *function)
{
    Dwarf_Addr start;

    return dwarf_lowpc(function, &start) == 0 && start == 0;
}

/* Functions also lie in modules, in classes and in other functions. */
static void add_scopes(struct unit *unit, Dwarf_Die *parent, uint32_t outer, int nesting)
{
    Dwarf_Die entry;

    if (nesting == NESTING_MAX || dwarf_child(parent, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        uint32_t scope = outer;
        if (tag == DW_TAG_subprogram && was_left_out(&entry))
            scope = NO_SCOPE;
        else if (tag == DW_TAG_subprogram && !dwarf_hasattr(&entry, DW_AT_declaration))
            scope = add_scope(unit, &entry, NO_SCOPE);
        else if (tag == DW_TAG_inlined_subroutine && outer != NO_SCOPE)
            scope = add_scope(unit, &entry, outer);
        add_scopes(unit, &entry, scope, nesting + 1);
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

static void list_scopes(struct unit *unit)
{
    Dwarf_Die split;
    uint8_t type;

    if (dwarf_cu_info(unit->entry.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        unit->root = split;
    add_scopes(unit, &unit->root, NO_SCOPE, 0);
    sort_ranges(&unit->ranges);
    unit->is_listed = true;
}

struct unit *unit_at(struct units *units, uint64_t address)
{
    const struct code_range *range = last_range_from(&units->ranges, address);

    if (!range || address >= range->end)
        return NULL;
    struct unit *unit = &units->all.items[range->index];
    if (!unit->is_listed)
        list_scopes(unit);
    return unit;
}

struct scope *outer_scope(const struct unit *unit, const struct scope *scope)
{
    return scope->outer == NO_SCOPE ? NULL : &unit->scopes.items[scope->outer];
}

/* Scopes nest, so the last one to start is that which is wanted, or lies inside it. */
struct scope *innermost_scope_at(const struct unit *unit, uint64_t address)
{
    const struct code_range *range = last_range_from(&unit->ranges, address);
    struct scope *scope = range ? &unit->scopes.items[range->index] : NULL;

    while (scope && dwarf_haspc(&scope->entry, address) <= 0)
        scope = outer_scope(unit, scope);
    return scope;
}
