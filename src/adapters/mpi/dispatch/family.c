#include "adapters/mpi/dispatch/family.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "adapters/mpi/dispatch/objects.h"
#include "adapters/refusal.h"
#include "base/array.h"
#include "base/build.h"
#include "base/objects.h"
#include "record/job.h"

/* A soname's number is its maker's promise of an ABI. The symbol tells whose promise it is, since
 * Open MPI 1.10 had the number 12 too. */
struct mpi_family {
    const char *name;
    const char *soname; /* a pattern */
    const char *symbol;
    const char *module;
};

#define OPEN_MPI_MODULE TARE_LIBDIR "/libtare-mpi-openmpi.so"
#define MPICH_MODULE TARE_LIBDIR "/libtare-mpi-mpich.so"

static const struct mpi_family families[] = {
    {"Open MPI", "libmpi*.so.40*", "ompi_mpi_comm_world", OPEN_MPI_MODULE},
    {"MPICH", "libmpi*.so.12*", "MPIR_Dup_fn", MPICH_MODULE},
    {"MPICH", "libmpi.so.0", "MPIR_Dup_fn", MPICH_MODULE}, /* MVAPICH 4 */
};

void *from_libtare(const char *name)
{
    /* A path would load ours beside another installation's. */
    void *libtare = dlopen("libtare.so.1", RTLD_NOW | RTLD_NOLOAD);

    if (!libtare)
        libtare = dlopen(TARE_LIBDIR "/libtare.so.1", RTLD_NOW);
    return libtare ? dlsym(libtare, name) : NULL;
}

bool has_own_libtare(void)
{
    struct libtare libtare = {.build = FROM_LIBTARE(tare_library_build),
                              .is_first_rank = FROM_LIBTARE(tare_is_first_rank),
                              .log = FROM_LIBTARE(tare_log)};

    return libtare.log && !libtare_is_refused(libtare);
}

/* The installation may have been replaced since the program started. */
static bool is_of_this_build(void *module)
{
    const char *build = dlsym(module, "tare_build");

    return build && strcmp(build, tare_build) == 0;
}

static const struct mpi_family *family_of(void *library)
{
    for (size_t i = 0; library && i < COUNT_OF(families); i++)
        if (fnmatch(families[i].soname, object_name(library), 0) == 0 &&
            dlsym(library, families[i].symbol))
            return &families[i];
    return NULL;
}

static bool notice_is_due(void)
{
    static atomic_bool given;
    __auto_type is_first_rank = FROM_LIBTARE(tare_is_first_rank);

    return !atomic_exchange(&given, true) && is_first_rank && is_first_rank();
}

const struct mpi_module *module_for(void *library)
{
    if (!has_own_libtare())
        return NULL;
    const struct mpi_family *family = family_of(library);
    void *loaded = family ? dlopen(family->module, RTLD_NOW) : NULL;
    bool is_ours = loaded && is_of_this_build(loaded);
    const struct mpi_module *module = is_ours ? dlsym(loaded, "tare_mpi_module") : NULL;
    const char *name = object_name(library);

    if (module && module->attach(library))
        return module;
    if (!notice_is_due())
        return NULL;
    if (!family)
        NOTICE("MPI events are absent: %s has the ABI of neither Open MPI 3 to 5 nor MPICH", name);
    else if (loaded && !is_ours)
        NOTICE(BUILDS_DIFFER, family->module, object_path(tare_build));
    else if (module)
        NOTICE("MPI events of %s are absent: it lacks functions of MPI 3, or is the second %s in "
               "this process",
               name, family->name);
    else if (access(family->module, F_OK) == 0)
        NOTICE("MPI events are absent: %s cannot be loaded", family->module);
    else
        NOTICE("MPI events are absent: the program uses %s, and tare was built without the headers "
               "of %s; build it again with MPICC set to that MPI's mpicc",
               name, family->name);
    return NULL;
}
