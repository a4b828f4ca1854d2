#include "adapters.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"

#define OMPT_TOOL TARE_LIBDIR "/libtare-ompt.so.1"
#define GOMP_WRAPPERS TARE_LIBDIR "/libtare-gomp.so.1"
#define MPI_WRAPPERS TARE_LIBDIR "/libtare-mpi.so.1"
#define PTHREAD_WRAPPERS TARE_LIBDIR "/libtare-pthread.so.1"
#define KOKKOS_OFFER TARE_LIBDIR "/libtare-kokkos-offer.so.1"
#define PAPI_WRAPPERS TARE_LIBDIR "/libtare-papi.so.1"
#define TIMERS TARE_LIBDIR "/libtare-timers.so.1"
#define FUNCTION_HOOKS TARE_LIBDIR "/libtare-functions.so.1"

static void prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    OWNED *value = old && *old ? text_of("%s:%s", item, old) : text_of("%s", item);

    if (!old || !strstr(old, item))
        setenv(variable, value, 1);
}

static void append(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    OWNED *value = old && *old ? text_of("%s:%s", old, item) : text_of("%s", item);

    if (!old || !strstr(old, item))
        setenv(variable, value, 1);
}

static void preload(const char *library)
{
    if (access(library, R_OK) == 0)
        prepend("LD_PRELOAD", library);
}

/* An OpenMP runtime takes the first tool of the list that accepts. Ours comes last, so that the
 * user's own keeps working. */
static void offer_ompt_tool(void)
{
    const char *others = getenv("OMP_TOOL_LIBRARIES");

    if (access(OMPT_TOOL, R_OK) != 0 || (others && strstr(others, OMPT_TOOL)))
        return;
    if (others && *others)
        tare_log("programs on LLVM's libomp have no OpenMP events if they take the tool in "
                 "OMP_TOOL_LIBRARIES");
    append("OMP_TOOL_LIBRARIES", OMPT_TOOL);
}

/* A script may give the variable a default, or add to it, and so must find it unset if it was. */
static void offer_python_module(char *const *command)
{
    const char *path = getenv("PYTHONPATH");
    bool may_append = path && *path;

    for (; *command && !may_append; command++)
        may_append = strstr(*command, "python") || strstr(*command, ".py");
    if (may_append && access(TARE_PYTHON_FALLBACK, R_OK) == 0)
        append("PYTHONPATH", TARE_PYTHON_FALLBACK);
}

void adapters_load(struct adapter_options options, char *const *command)
{
    if (options.timers) /* behind the others, which look at who has called them */
        preload(TIMERS);
    if (!options.no_openmp) {
        offer_ompt_tool();
        preload(GOMP_WRAPPERS);
    }
    if (!options.no_mpi)
        preload(MPI_WRAPPERS);
    if (!options.no_pthreads)
        preload(PTHREAD_WRAPPERS);
    if (!options.no_kokkos)
        preload(KOKKOS_OFFER);
    preload(PAPI_WRAPPERS);
    preload(FUNCTION_HOOKS);
    offer_python_module(command);
    /* AddressSanitizer refuses to be loaded after another library, which might define malloc. Ours
     * do not. */
    prepend("ASAN_OPTIONS", "verify_asan_link_order=0");
}
