#include "adapters/mpi/module/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

struct mpi_library mpi;

#ifdef OPEN_MPI
/* A program that names a variable has its own copy, which the library then uses too. */
static void *variable(void *library, const char *name)
{
    void *global = dlsym(RTLD_DEFAULT, name);

    return global ? global : dlsym(library, name);
}
#endif

#define FIND_QUERY(name)                                                                           \
    mpi.name = dlsym(library, "PMPI_" #name);                                                      \
    if (!mpi.name)                                                                                 \
        return false;

#define FIND_VARIABLE(name)                                                                        \
    mpi.name = variable(library, #name);                                                           \
    if (!mpi.name)                                                                                 \
        return false;

bool library_attach(void *library)
{
    static void *_Atomic attached;
    void *earlier = NULL;

    if (!atomic_compare_exchange_strong(&attached, &earlier, library) && earlier != library)
        return false;
    QUERIES(FIND_QUERY)
    VARIABLES(FIND_VARIABLE)
    mpi.Group_from_session_pset = dlsym(library, "PMPI_Group_from_session_pset");
    return true;
}
