#include "adapters/gomp/runtime.h"

#include <dlfcn.h>

#include "adapters/gomp/binding.h"
#include "base/array.h"
#include "base/aside.h"

struct runtime runtimes[256], unknown_runtime;

static const char *const names[] = {
#define NAME(name, ...) #name,
    ALL_ENTRIES(NAME) "__kmpc_doacross_wait"};

/* The handle stays open, so that the runtime outlives our pointers into it. */
static void *find_in(const struct object *object, const char *name)
{
    void *handle = dlopen(object->name, RTLD_LAZY | RTLD_NOLOAD);

    return handle ? dlsym(handle, name) : NULL;
}

/* Another tool may stand between us and the runtime. */
static void *find(const struct object *runtime, const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    struct object owner;

    if (next && tare_object_at((uintptr_t)next, &owner) &&
        (owner.start == runtime->start || !is_runtime(&owner)))
        return next;
    return find_in(runtime, name);
}

/* All are found at once, by the first thread that comes. A member of its team could not call dlsym
 * if that thread is in a library's constructor. */
struct runtime *runtime_of(const struct object *object)
{
    struct runtime *runtime = runtimes;
    uintptr_t start = 0;

    while (!atomic_compare_exchange_strong(&runtime->start, &start, object->start) &&
           start != object->start && runtime < runtimes + COUNT_OF(runtimes) - 1) {
        runtime++;
        start = 0;
    }
    runtime->is_libgomp = is_libgomp(object);
    if (start)
        return runtime;
    /* Unlike RTLD_NEXT, this keeps a runtime that was opened with RTLD_GLOBAL loaded. */
    (void)dlsym(RTLD_DEFAULT, "omp_get_level");
    for (int entry = 0; entry < ENTRY_COUNT - runtime->is_libgomp; entry++)
        runtime->entries[entry] = find(object, names[entry]);
    dlerror();
    return runtime;
}

struct search {
    struct runtime *runtime;
    enum entry entry;
    uintptr_t after; /* the search among the other runtimes goes by rising address */
    struct object lowest;
};

static bool note_lowest(const struct object *object, void *argument)
{
    struct search *search = argument;

    if (object->start > search->after && is_runtime(object) &&
        (!search->lowest.start || object->start < search->lowest.start))
        search->lowest = *object;
    return false;
}

/* What an older runtime lacks, the loader takes from the one that the caller was linked to. */
static void find_late(void *argument)
{
    struct search *search = argument;
    const char *name = names[search->entry];
    struct object object;
    void *function = tare_object_at(search->runtime->start, &object) ? find(&object, name)
                                                                     : dlsym(RTLD_NEXT, name);

    while (!function) {
        search->lowest.start = 0;
        tare_object_find(note_lowest, search, &object);
        if (!(search->after = search->lowest.start))
            break;
        function = find_in(&search->lowest, name);
    }
    dlerror();
    search->runtime->entries[search->entry] = function;
}

void *runtime_find_entry(struct runtime *runtime, enum entry entry)
{
    struct search search = {.runtime = runtime, .entry = entry};

    if (!tare_aside(find_late, &search))
        find_late(&search);
    return runtime->entries[entry];
}
