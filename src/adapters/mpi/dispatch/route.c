/* No lock is taken here, since a caller may be a constructor, which holds the loader's. Threads
 * that race each add an equal route. */
#include "adapters/mpi/dispatch/route.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "adapters/mpi/dispatch/dropped.h"
#include "adapters/mpi/dispatch/family.h"
#include "adapters/mpi/dispatch/imports.h"
#include "adapters/mpi/dispatch/objects.h"
#include "base/spare_stack.h"
#include "timing/adapter.h"

const struct route *_Atomic global_route;
static const struct route *_Atomic local_routes;

/* Texts in place of pointers, which the loader would have to relocate in every process. */
static const char names[CALL_COUNT][40] = {
#define CALL(name, ...) "PMPI_" #name,
#include "src/adapters/mpi/calls.h"
};

static const char *name_of(unsigned index)
{
    return index < CALL_COUNT ? names[index] + 1 : names[index - CALL_COUNT];
}

/* As the loader searches: the global scope first. `scope` may be NULL. */
static void *next_definition(void *scope, const char *name)
{
    void *found = dlsym(RTLD_NEXT, name);

    if (found || !scope)
        return found;
    return object_symbol(scope, name);
}

static void fill(struct route *route, void *scope, const void *called)
{
    const void *symbol = next_definition(scope, MPI_LIBRARY_SYMBOL);
    void *library = object_open(symbol ? symbol : called);
    const struct mpi_module *module = module_for(library);
    uint64_t since = module ? FROM_LIBTARE(tare_now)() : 0;

    for (unsigned i = 0; i < 2 * CALL_COUNT; i++) {
        void *next = next_definition(scope, name_of(i));
        bool is_tool = next && (!library || next != dlsym(library, name_of(i)));
        if (is_tool)
            object_open(next); /* like the library, it must stay while a route leads there */
        route->targets[i] =
            (struct target){.next = next,
                            .wrapper = module ? module->wrappers[i % CALL_COUNT] : NULL,
                            .is_pmpi = i >= CALL_COUNT,
                            .is_tool = is_tool};
    }
    if (module)
        FROM_LIBTARE(tare_stalled_since)(since);
}

/* A library that came by dlopen with RTLD_LOCAL, as under Python, sees an MPI that RTLD_NEXT does
 * not, and two such libraries may each see their own. */
static const struct target *add_route(unsigned index, const void *caller)
{
    const char *name = name_of(index);
    bool in_global_scope = dlsym(RTLD_NEXT, name);
    void *scope = in_global_scope ? object_open(caller) : object_open_with(name, caller);
    void *called = next_definition(scope, name);
    struct route *route = called ? calloc(1, sizeof *route) : NULL;

    imports_clear_weak(object_tables(caller));
    if (route && in_global_scope && dlsym(RTLD_NEXT, MPI_LIBRARY_SYMBOL)) {
        fill(route, NULL, called);
        global_route = route;
    } else if (route) {
        fill(route, scope, called);
        object_segment(caller, &route->start, &route->end);
        route->older = local_routes;
        while (!atomic_compare_exchange_weak(&local_routes, &route->older, route))
            ;
    }
    if (scope)
        dlclose(scope);
    if (route)
        return &route->targets[index];
    if (called)
        NOTICE("%s fails, since memory has run out", name);
    else
        NOTICE("%s fails, since only libtare-mpi defines it; record with --no-mpi, or link with "
               "-Wl,--no-as-needed before MPI's library",
               name);
    return NULL;
}

static int fail(void)
{
    enum {
        ERROR_IN_ANY_ABI = 16 /* MPI_ERR_OTHER of Open MPI, and MPI_ERR_INTERN of MPICH */
    };

    return ERROR_IN_ANY_ABI;
}

struct target_lookup {
    unsigned index;
    const void *caller;
    const struct target *found;
};

/* Whether any loaded object but this library defines it. */
static bool is_defined(const char *name, const void *caller)
{
    if (dlsym(RTLD_NEXT, name))
        return true;
    void *scope = object_open_with(name, caller);
    if (!scope)
        return false;
    dlclose(scope);
    return true;
}

static void run_lookup(void *argument)
{
    struct target_lookup *lookup = argument;
    const char *name = name_of(lookup->index);

    if (!is_defined(name, lookup->caller))
        dropped_mpi_load(object_tables(lookup->caller), name);
    lookup->found = add_route(lookup->index, lookup->caller);
    dlerror(); /* our failed searches are not the program's */
}

/* The loader needs much stack. So does MPI_Init, which comes first, but later calls may have
 * little. */
static const struct target *look_up_on_spare_stack(unsigned index, const void *caller)
{
    static __typeof__(tare_on_spare_stack) *_Atomic on_spare_stack;
    struct target_lookup lookup = {.index = index, .caller = caller};
    int saved_errno = errno;

    if (!on_spare_stack && has_own_libtare())
        on_spare_stack = FROM_LIBTARE(tare_on_spare_stack);
    if (!on_spare_stack || !on_spare_stack(run_lookup, &lookup))
        run_lookup(&lookup);
    errno = saved_errno;
    return lookup.found;
}

const struct target *target_find(unsigned index, const void *caller)
{
    static const struct target failing = {.next = fail};

    for (const struct route *route = local_routes; route; route = route->older)
        if ((uintptr_t)caller >= route->start && (uintptr_t)caller < route->end &&
            route->targets[index].next)
            return &route->targets[index];

    const struct target *target = look_up_on_spare_stack(index, caller);
    return target ? target : &failing;
}
