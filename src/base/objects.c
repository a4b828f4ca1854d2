#include "base/objects.h"

#include <errno.h>
#include <sys/param.h>

struct object_search {
    bool (*matches)(const struct object *object, void *context);
    void *context;
    struct object *found;
};

static int visit(struct dl_phdr_info *info, size_t size, void *argument)
{
    const struct object_search *search = argument;
    struct object object = {.name = info->dlpi_name, .bias = info->dlpi_addr, .start = UINTPTR_MAX};

    (void)size;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = object.bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            object.dynamic = (const void *)start;
        if (segment->p_type == PT_LOAD) {
            object.start = MIN(object.start, start);
            object.end = MAX(object.end, start + segment->p_memsz);
        }
    }
    if (!search->matches(&object, search->context))
        return false;
    *search->found = object;
    return true;
}

bool tare_object_find(bool (*matches)(const struct object *object, void *context), void *context,
                      struct object *found)
{
    struct object_search search = {.matches = matches, .context = context, .found = found};

    return dl_iterate_phdr(visit, &search);
}

static bool contains(const struct object *object, void *address)
{
    return object->start <= (uintptr_t)address && (uintptr_t)address < object->end;
}

bool tare_object_at(uintptr_t address, struct object *found)
{
    return tare_object_find(contains, (void *)address, found);
}

const char *object_path(const void *address)
{
    struct object object;

    if (tare_object_at((uintptr_t)address, &object) && object.name[0])
        return object.name;
    return program_invocation_name;
}
