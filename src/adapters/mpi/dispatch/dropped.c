#include "adapters/mpi/dispatch/dropped.h"

#include <dlfcn.h>
#include <string.h>

#include "adapters/mpi/dispatch/objects.h"

static bool is_required_by_name(struct import import, void *name)
{
    return ELF64_ST_BIND(import.symbol->st_info) != STB_WEAK && strcmp(import.name, name) == 0;
}

static bool takes_handles(struct import import, void *unused)
{
    (void)unused;
    return strncmp(import.name, "MPI_", 4) == 0 && strcmp(import.name, "MPI_Init") != 0 &&
           strcmp(import.name, "MPI_Init_thread") != 0 && strcmp(import.name, "MPI_Finalize") != 0;
}

static bool load(const char *soname)
{
    return dlopen(soname, RTLD_NOW | RTLD_GLOBAL);
}

void dropped_mpi_load(struct dynamic tables, const char *name)
{
    if (dlsym(RTLD_NEXT, MPI_LIBRARY_SYMBOL) ||
        !dynamic_find_import(tables, is_required_by_name, (void *)name))
        return;

    /* Open MPI's handles are symbols of its library, so the linker keeps that for a program which
     * uses one. A program that uses none runs on either family. */
    if (!dynamic_find_import(tables, takes_handles, NULL) && load("libmpi.so.40"))
        return;
    if (!load("libmpi.so.12"))
        load("libmpich.so.12"); /* Debian's name */
}
