#include "adapters/mpi/dispatch/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "adapters/mpi/dispatch/objects.h"
#include "adapters/weak.h"

#define PREFIX "MPI_"

static bool is_of_mpi(const char *name)
{
    if (*name == 'P')
        name++;
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0;
}

/* An MPI library loads dozens of others, and this is quicker than a look at each import. */
static bool may_import_mpi(struct dynamic tables)
{
    return memmem(dynamic_table(tables, DT_STRTAB), dynamic_number(tables, DT_STRSZ), PREFIX,
                  strlen(PREFIX));
}

void imports_clear_weak(struct dynamic tables)
{
    weak_imports_clear(tables, is_of_mpi);
}

static bool names_mpi(struct import import, void *unused)
{
    (void)unused;
    return is_of_mpi(import.name);
}

static bool bind_to_stub(struct import import, void *scope)
{
    if (!is_of_mpi(import.name) || object_symbol(RTLD_DEFAULT, import.name) ||
        dlsym(RTLD_NEXT, import.name))
        return false;
    void *stub = object_symbol(scope, import.name);
    if (stub)
        import_bind(import, stub);
    return false;
}

/* Binds an object that brings serial stubs to them now. By its first call a real MPI may be in the
 * global scope, since Open MPI puts itself there. */
static void bind_to_own_stubs(const void *address, struct dynamic tables)
{
    if (!dynamic_find_import(tables, names_mpi, NULL))
        return;
    void *scope = dlsym(RTLD_NEXT, MPI_LIBRARY_SYMBOL) ? NULL : object_open(address);
    if (scope) {
        if (!dlsym(scope, MPI_LIBRARY_SYMBOL))
            dynamic_find_import(tables, bind_to_stub, scope);
        dlclose(scope);
    }
    dlerror(); /* our failed searches are not the program's */
}

/* The objects that a program starts with are all in the global scope, and need nothing of this. */
static bool has_started;

__attribute__((constructor)) static void note_start(void)
{
    has_started = true;
}

/* gprof's hook. glibc's start-up code in each object calls it, where it exists, after relocation
 * and before the object's constructors. A program that is built for gprof keeps its own. */
void __gmon_start__(void)
{
    const void *address = __builtin_return_address(0);
    struct dynamic tables = object_tables(address);
    int saved_errno = errno;

    if (may_import_mpi(tables)) {
        imports_clear_weak(tables);
        if (has_started)
            bind_to_own_stubs(address, tables);
    }
    errno = saved_errno;
}
