#include "adapters/gomp/runtime.h"

#include <dlfcn.h>

#include "adapters/gomp/binding.h"
#include "adapters/libtare.h"
#include "base/array.h"

struct runtime runtimes[256], unknown_runtime;
_Atomic bool runtimes_are_in_use;

static const char *const names[] = {
#define NAME(name, ...) #name,
    ALL_ENTRIES(NAME) "__kmpc_doacross_wait"};

struct definition {
    const char *name;
    bool in_runtime;
};

/* Ours are not in a default version, so they are never found. */
static bool has_definition(const struct object *object, void *context)
{
    const struct definition *wanted = context;

    return dynamic_symbol(tables_of(object), wanted->name) &&
           is_runtime(object) == wanted->in_runtime;
}

static void *first_definition(const char *name, bool in_runtime)
{
    struct object object;

    return tare_object_find(has_definition, &(struct definition){name, in_runtime}, &object)
               ? dynamic_function(tables_of(&object), name)
               : NULL;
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

static struct runtime *known_runtime(uintptr_t start)
{
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (runtimes[i].start == start)
            return &runtimes[i];
    return NULL;
}

/* All are found at once, before that runtime has started a team for us. */
struct runtime *runtime_of(const struct object *object)
{
    struct runtime *known = known_runtime(object->start), *runtime = known ? known : runtimes;
    uintptr_t start = 0;

    while (!atomic_compare_exchange_strong(&runtime->start, &start, object->start) &&
           start != object->start && runtime < runtimes + COUNT_OF(runtimes) - 1) {
        runtime++;
        start = 0;
    }
    runtimes_are_in_use = true;
    runtime->is_libgomp = is_libgomp(object) && libtare_is_ours();
    for (int entry = 0; !start && entry < ENTRY_COUNT; entry++)
        runtime->entries[entry] = find(object, names[entry]);
    return runtime;
}

struct search {
    struct runtime *runtime;
    enum entry entry;
    void *found;
};

/* What an older runtime lacks, the loader takes from the one that the caller was linked to. That
 * may also be a library of stubs. */
static void find_late(void *argument)
{
    struct search *search = argument;
    const char *name = names[search->entry];
    struct object object;
    void *function =
        tare_object_at(search->runtime->start, &object) ? find(&object, name) : next_tool(name);

    if (!function)
        function = first_definition(name, true);
    search->found = function ? function : first_definition(name, false);
}

void *runtime_find_entry(struct runtime *runtime, enum entry entry)
{
    struct search search = {runtime, entry, NULL};

    run_on_spare_stack(find_late, &search);
    runtimes_are_in_use = true;
    runtime->entries[entry] = search.found;
    return search.found;
}

static void forget_entries(struct runtime *runtime)
{
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        runtime->entries[entry] = NULL;
}

void runtimes_forget_unloaded(void)
{
    struct object object;

    for (struct runtime *runtime = runtimes; runtime < runtimes + COUNT_OF(runtimes); runtime++) {
        if (runtime->start && !tare_object_at(runtime->start, &object)) {
            forget_entries(runtime);
            runtime->start = 0;
        }
    }
    forget_entries(&unknown_runtime);
}
