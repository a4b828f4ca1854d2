#include "adapters/gomp/runtime.h"

#include <dlfcn.h>

#include "adapters/gomp/binding.h"
#include "adapters/libtare.h"
#include "base/array.h"

struct omp_runtime runtimes[256], unknown_runtime;
_Atomic bool runtimes_are_in_use;

static const char *const names[] = {
#define NAME(name, ...) #name,
    ALL_ENTRIES(NAME) "__kmpc_doacross_wait"};

struct wanted_definition {
    const char *name;
    bool in_runtime;
};

/* Ours are not in a default version, so they are never found. */
static bool has_definition(const struct object *object, void *context)
{
    const struct wanted_definition *wanted = context;

    return dynamic_symbol(tables_of(object), wanted->name) &&
           is_runtime(object) == wanted->in_runtime;
}

static void *first_definition(const char *name, bool in_runtime)
{
    struct object object;

    if (!tare_object_find(has_definition, &(struct wanted_definition){name, in_runtime}, &object))
        return NULL;
    return dynamic_function(tables_of(&object), name);
}

/* Another tool may stand between us and the runtime. Only then is the loader asked, since it waits
 * for any library's constructor, and that may be waiting for this thread. */
static void *next_tool(const char *name)
{
    struct object owner;

    if (!first_definition(name, false))
        return NULL;
    void *next = dlsym(RTLD_NEXT, name);
    dlerror();
    return next && tare_object_at((uintptr_t)next, &owner) && !is_runtime(&owner) ? next : NULL;
}

static void *find(const struct object *runtime, const char *name)
{
    void *tool = next_tool(name);

    return tool ? tool : dynamic_function(tables_of(runtime), name);
}

static struct omp_runtime *known_runtime(uintptr_t start)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i].start == start)
            return &runtimes[i];
    return NULL;
}

/* Takes a free runtime for this library, or the last if none is free. Returns whether it was free,
 * and not already that library's. */
static bool take_runtime(uintptr_t library, struct omp_runtime **taken)
{
    struct omp_runtime *known = known_runtime(library);

    for (struct omp_runtime *runtime = known ? known : runtimes;
         runtime < runtimes + COUNT_OF(runtimes); runtime++) {
        uintptr_t present = 0;
        *taken = runtime;
        if (atomic_compare_exchange_strong(&runtime->start, &present, library))
            return true;
        if (present == library)
            return false;
    }
    return false;
}

/* All its functions are found at once, before that runtime has started a team for us. */
struct omp_runtime *runtime_of(const struct object *object)
{
    struct omp_runtime *runtime = runtimes;
    bool is_new = take_runtime(object->start, &runtime);

    runtimes_are_in_use = true;
    runtime->is_libgomp = is_libgomp(object) && libtare_is_ours();
    if (is_new)
        for (int entry = 0; entry < ENTRY_COUNT; entry++)
            runtime->entries[entry] = find(object, names[entry]);
    return runtime;
}

uint32_t runtime_note_at(uintptr_t address)
{
    struct object object;

    if (!binding_of(address, &object))
        return NO_RUNTIME;
    return note_of_runtime(runtime_of(&object));
}

struct entry_lookup {
    struct omp_runtime *runtime;
    enum gomp_entry entry;
    void *found;
};

/* What an older runtime lacks, the loader takes from the one that the caller was linked to. That
 * may also be a library of stubs. */
static void find_late(void *argument)
{
    struct entry_lookup *lookup = argument;
    const char *name = names[lookup->entry];
    struct object object;
    void *function =
        tare_object_at(lookup->runtime->start, &object) ? find(&object, name) : next_tool(name);

    if (!function)
        function = first_definition(name, true);
    lookup->found = function ? function : first_definition(name, false);
}

void *runtime_find_entry(struct omp_runtime *runtime, enum gomp_entry entry)
{
    struct entry_lookup lookup = {.runtime = runtime, .entry = entry};

    run_on_spare_stack(find_late, &lookup);
    runtimes_are_in_use = true;
    runtime->entries[entry] = lookup.found;
    return lookup.found;
}

static void forget_entries(struct omp_runtime *runtime)
{
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        runtime->entries[entry] = NULL;
}

void runtimes_forget_unloaded(void)
{
    struct object object;

    for (struct omp_runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes);
         runtime++) {
        if (runtime->start && !tare_object_at(runtime->start, &object)) {
            forget_entries(runtime);
            runtime->start = 0;
        }
    }
    forget_entries(&unknown_runtime);
}
