#include "adapters/gomp/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "adapters/libtare.h"
#include "base/log.h"
#include "base/spare_stack.h"

bool is_runtime(const struct object *object)
{
    return dynamic_defines_version(tables_of(object), "GOMP_1.0") &&
           !dynamic_defines_version(tables_of(object), "TARE_GOMP");
}

bool is_libgomp(const struct object *object)
{
    return dynamic_defines_version(tables_of(object), "GOMP_PLUGIN_1.0");
}

static bool runtime_at(uintptr_t address, struct object *runtime)
{
    return address && tare_object_at(address, runtime) && is_runtime(runtime);
}

static bool is_other_runtime(const struct object *object, void *start)
{
    return object->start != (uintptr_t)start && is_runtime(object);
}

static bool matches_libgomp(const struct object *object, void *unused)
{
    (void)unused;
    return is_libgomp(object);
}

bool likeliest_runtime(struct object *runtime)
{
    return tare_object_find(matches_libgomp, NULL, runtime) ||
           tare_object_find(is_other_runtime, NULL, runtime);
}

struct import_query {
    const char *prefix;     /* of the names that count */
    bool any;               /* the object imports such a name */
    struct object *runtime; /* to which the loader has bound one, past our wrappers */
};

static bool is_bound(struct import import, void *context)
{
    struct import_query *query = context;

    if (strncmp(import.name, query->prefix, strlen(query->prefix)) != 0)
        return false;
    query->any = true;
    return runtime_at((uintptr_t)*import.slot, query->runtime);
}

/* Whether the loader has bound one of the object's imports straight to a runtime. */
static bool has_bound(const struct object *object, struct import_query *query)
{
    return dynamic_find_import(tables_of(object), is_bound, query);
}

/* Whether `object` is `library`, or needs it. */
static bool leads_to(const struct object *object, void *context)
{
    const struct object *library = context;
    const char *own_texts = dynamic_table(tables_of(library), DT_STRTAB);
    const char *texts = dynamic_table(tables_of(object), DT_STRTAB);
    size_t soname = dynamic_number(tables_of(library), DT_SONAME);
    const char *name = basename(soname ? own_texts + soname : library->name);

    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_NEEDED && strcmp(basename(texts + entry->d_un.d_val), name) == 0)
            return true;
    return object->start == library->start;
}

/* A library's calls bind among all that one dlopen brought along with it. */
static uintptr_t bound_in_own_scope(struct object library)
{
    struct object user;

    while (tare_object_find(leads_to, &library, &user) && user.start != library.start)
        library = user;
    void *scope = dlopen(library.name, RTLD_LAZY | RTLD_NOLOAD);
    if (!scope)
        return 0;
    void *function = dlsym(scope, "GOMP_barrier");
    dlclose(scope);
    return (uintptr_t)function;
}

/* dlsym comes last, since it waits while another thread runs a library's constructor. */
bool binding_of(uintptr_t address, struct object *runtime)
{
    struct object caller, second;
    struct import_query constructs = {.prefix = "GOMP_", .runtime = runtime};
    struct import_query functions = {.prefix = "omp_", .runtime = runtime};

    if (!tare_object_at(address, &caller))
        return false;
    if (runtime_at(address, runtime) || has_bound(&caller, &constructs) ||
        has_bound(&caller, &functions))
        return true;
    if (!constructs.any && !functions.any)
        return false;

    /* Where the process has only one runtime, that is it. */
    if (!tare_object_find(is_other_runtime, NULL, runtime))
        return false;
    if (!tare_object_find(is_other_runtime, (void *)runtime->start, &second))
        return true;

    /* As the loader searches: the global scope first. */
    if (runtime_at((uintptr_t)dlsym(RTLD_NEXT, "GOMP_barrier"), runtime))
        return true;
    return runtime_at(bound_in_own_scope(caller), runtime);
}

bool llvm_binding_of(uintptr_t address, struct object *runtime)
{
    struct object caller;

    return tare_object_at(address, &caller) &&
           has_bound(&caller, &(struct import_query){.prefix = "__kmpc_", .runtime = runtime});
}

static bool log_if_untraced(const struct object *object, void *unused)
{
    struct object runtime;

    (void)unused;
    if (!is_runtime(object) &&
        has_bound(object, &(struct import_query){.prefix = "GOMP_parallel", .runtime = &runtime}) &&
        is_libgomp(&runtime))
        tare_log("the parallel regions of %s are not traced, since it calls libgomp directly; link "
                 "it with -fopenmp, and open it without RTLD_DEEPBIND",
                 object->name[0] ? object->name : program_invocation_name);
    return false;
}

static void log_untraced(void *unused)
{
    struct object found;

    if (tare_object_find(matches_libgomp, unused, &found))
        tare_object_find(log_if_untraced, unused, &found);
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    if (libtare_is_ours())
        tare_on_spare_stack(log_untraced, NULL);
}
