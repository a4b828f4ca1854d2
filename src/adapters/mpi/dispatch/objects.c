#include "adapters/mpi/dispatch/objects.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const struct link_map *map_of(const void *address)
{
    struct link_map *map;
    Dl_info info;

    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) ? map : NULL;
}

static void *open_loaded(const char *path)
{
    return dlopen(*path ? path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

void *object_open(const void *address)
{
    const struct link_map *map = map_of(address);

    return map ? open_loaded(map->l_name) : NULL;
}

void *object_symbol(void *object, const char *name)
{
    void *found = dlsym(object, name);
    uintptr_t start, end;

    object_segment(object_symbol, &start, &end);
    return (uintptr_t)found >= start && (uintptr_t)found < end ? NULL : found;
}

struct nth_path {
    size_t before; /* the objects that are yet to be passed */
    char *path;
};

static int copy_nth_path(struct dl_phdr_info *object, size_t size, void *context)
{
    struct nth_path *nth = context;

    (void)size;
    if (nth->before--)
        return 0;
    nth->path = strdup(object->dlpi_name);
    return 1;
}

/* Closes `object` unless it has `name`. */
static void *keep_if_has(void *object, const char *name)
{
    if (!object || object_symbol(object, name))
        return object;
    dlclose(object);
    return NULL;
}

static void *open_first_with(const char *name, const char *other_name)
{
    void *object = NULL;

    for (size_t i = 0; !object; i++) {
        struct nth_path nth = {i, NULL};
        dl_iterate_phdr(copy_nth_path, &nth); /* dlopen in its callback could deadlock */
        if (!nth.path)
            break;
        object = keep_if_has(open_loaded(nth.path), name);
        object = keep_if_has(object, other_name);
        free(nth.path);
    }
    return object;
}

/* The caller's object lacks it after a tail call, or if it relies on a library beside it. */
void *object_open_with(const char *name, const void *caller)
{
    void *object = keep_if_has(object_open(caller), name);

    if (!object)
        object = open_first_with(name, MPI_LIBRARY_SYMBOL);
    return object ? object : open_first_with(name, name);
}

struct tables_at {
    uintptr_t address;
    struct dynamic tables;
};

static int copy_tables_if_holds(struct dl_phdr_info *object, size_t size, void *context)
{
    struct tables_at *lookup = context;

    (void)size;
    if (!dynamic_segment(object, PT_LOAD, lookup->address))
        return false;
    lookup->tables = dynamic_of(object);
    return true;
}

struct dynamic object_tables(const void *address)
{
    struct tables_at lookup = {.address = (uintptr_t)address};

    dl_iterate_phdr(copy_tables_if_holds, &lookup);
    return lookup.tables;
}

const char *object_name(void *object)
{
    struct link_map *map;

    if (!object || dlinfo(object, RTLD_DI_LINKMAP, &map) != 0)
        return "";
    struct dynamic dynamic = {map->l_addr, map->l_ld};
    uintptr_t soname = dynamic_number(dynamic, DT_SONAME);
    return soname ? (const char *)dynamic_table(dynamic, DT_STRTAB) + soname : map->l_name;
}

struct segment_bounds {
    uintptr_t start, end;
};

static int widen_to_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    struct segment_bounds *bounds = context;
    const ElfW(Phdr) *segment = dynamic_segment(object, PT_LOAD, bounds->start);

    (void)size;
    if (segment) {
        bounds->start = object->dlpi_addr + segment->p_vaddr;
        bounds->end = bounds->start + segment->p_memsz;
    }
    return segment != NULL;
}

void object_segment(const void *address, uintptr_t *start, uintptr_t *end)
{
    struct segment_bounds bounds = {(uintptr_t)address, (uintptr_t)address + 1};

    dl_iterate_phdr(widen_to_segment, &bounds);
    *start = bounds.start;
    *end = bounds.end;
}
