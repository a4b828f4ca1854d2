#include "adapters/mpi/dispatch/objects.h"

#include <dlfcn.h>
#include <link.h>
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

    object_extent(object_symbol, &start, &end);
    return (uintptr_t)found >= start && (uintptr_t)found < end ? NULL : found;
}

struct nth_path {
    size_t before;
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

/* The caller's object lacks it after a tail call, or if it relies on a library beside it. */
void *object_open_with(const char *name, const void *caller)
{
    void *object = keep_if_has(object_open(caller), name);

    for (size_t i = 0; !object; i++) {
        struct nth_path nth = {i, NULL};
        dl_iterate_phdr(copy_nth_path, &nth); /* dlopen in its callback could deadlock */
        if (!nth.path)
            break;
        object = keep_if_has(open_loaded(nth.path), name);
        free(nth.path);
    }
    return object;
}

const char *object_name(void *object)
{
    const ElfW(Dyn) *soname = NULL;
    struct link_map *map;
    uintptr_t texts = 0;

    if (!object || dlinfo(object, RTLD_DI_LINKMAP, &map) != 0)
        return "";
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SONAME)
            soname = entry;
        if (entry->d_tag == DT_STRTAB)
            texts = entry->d_un.d_ptr;
    }
    if (!soname)
        return map->l_name;
    /* The loader relocates these entries on most processors, but not on all. */
    return (const char *)(texts < map->l_addr ? texts + map->l_addr : texts) + soname->d_un.d_val;
}

struct extent {
    uintptr_t start, end;
};

static int widen_to_segment(struct dl_phdr_info *object, size_t size, void *context)
{
    struct extent *extent = context;

    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && extent->start - start < segment->p_memsz) {
            *extent = (struct extent){start, start + segment->p_memsz};
            return 1;
        }
    }
    return 0;
}

void object_extent(const void *address, uintptr_t *start, uintptr_t *end)
{
    struct extent extent = {(uintptr_t)address, (uintptr_t)address + 1};

    dl_iterate_phdr(widen_to_segment, &extent);
    *start = extent.start;
    *end = extent.end;
}
