#include "adapters/mpi/module/library.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stddef.h>

struct library mpi;

#ifdef OPEN_MPI
/* A program that names a variable has its own copy, which the library then uses too. */
static void *variable(void *library, const char *name)
{
    void *global = dlsym(RTLD_DEFAULT, name);

    return global ? global : dlsym(library, name);
}
#endif

/* Each thread that attaches stores the same values. */
bool library_attach(void *library)
{
    static void *_Atomic attached;
    void *earlier = NULL;
    bool whole = atomic_compare_exchange_strong(&attached, &earlier, library) || earlier == library;

#define FIND_QUERY(name) whole = whole && (mpi.name = dlsym(library, "PMPI_" #name));
#define FIND_VARIABLE(name) whole = whole && (mpi.name = variable(library, #name));
    QUERIES(FIND_QUERY)
    VARIABLES(FIND_VARIABLE)
    if (whole)
        mpi.Group_from_session_pset = dlsym(library, "PMPI_Group_from_session_pset");
    return whole;
}
