/* Finds the MPI whose launcher has started this process, and loads the plugin for it. */
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

#include "analysis/partitions/partitions.h"
#include "analysis/partitions/transport.h"
#include "base/log.h"

/* The first launcher whose `rank` variable is set counts. Either family may be built for PMIx. */
static const struct launcher {
    const char *rank, *size; /* variables of the environment */
    const char *families[2]; /* the second is taken if the first has no plugin */
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"openmpi"}},
    {"PMI_RANK", "PMI_SIZE", {"mpich"}},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", {"openmpi", "mpich"}},
    {"PALS_RANKID", "PALS_LOCAL_SIZE", {"mpich"}},
    {"SLURM_STEP_NUM_TASKS", "SLURM_STEP_NUM_TASKS", {"mpich", "openmpi"}},
};

static char *plugin_of(const char *family)
{
    return text_of("%s/tare/parallel-%s.so", TARE_LIBDIR, family);
}

static const char *family_for(const struct launcher *launcher)
{
    const char *chosen = getenv("TARE_PARALLEL_MPI");
    OWNED *first = plugin_of(launcher->families[0]);

    if (chosen && *chosen)
        return chosen;
    if (launcher->families[1] && access(first, F_OK) != 0)
        return launcher->families[1];
    return launcher->families[0];
}

static int load(const char *family)
{
    OWNED *path = plugin_of(family);

    if (access(path, F_OK) != 0) {
        tare_log("--parallel needs %s, and this tare was built without that MPI; build it again "
                 "with MPICC set to the mpicc of the MPI that launches it",
                 path);
        return -ENOENT;
    }
    /* Open MPI's own plugins look for its symbols in the global scope. */
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    const struct transport *transport = plugin ? dlsym(plugin, TRANSPORT_SYMBOL) : NULL;
    if (!transport) {
        tare_log("--parallel cannot load MPI: %s", dlerror());
        return -ENOENT;
    }
    partitions_connect(transport);
    return 0;
}

static const struct launcher *find_launcher(void)
{
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (getenv(launchers[i].rank))
            return &launchers[i];
    return NULL;
}

int partitions_join(void)
{
    const struct launcher *launcher = find_launcher();

    if (!launcher)
        return 0;
    const char *size = getenv(launcher->size);
    const char *family = family_for(launcher);
    long launched = size ? strtol(size, NULL, 10) : 0;
    int error = load(family);
    if (error || partitions.count >= launched)
        return error;
    tare_log("the launcher has started %ld processes, but %s sees %u; use that MPI's launcher, or "
             "set TARE_PARALLEL_MPI to openmpi or mpich",
             launched, family, partitions.count);
    return -EINVAL;
}
