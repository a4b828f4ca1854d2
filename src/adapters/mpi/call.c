#include "adapters/mpi/call.h"

#include <dlfcn.h>

#include "base/log.h"

_Thread_local __attribute__((tls_model("initial-exec"))) bool inside_mpi;
bool threads_share_mpi;
pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;

void *entry_resolve(struct entry *entry)
{
    void *function = dlsym(RTLD_NEXT, entry->symbol);

    entry->function = function;
    if (!function)
        tare_log("%s is not found after libtare-mpi; link or preload that before MPI's library",
                 entry->symbol);
    return function;
}

tare_region_t entry_name(struct entry *entry)
{
    tare_region_t region = tare_region_of_kind(entry->symbol + 1, KIND_MPI);

    entry->region = region;
    return region;
}
