/* Wraps dlclose, to forget the addresses of a library that is closed. */
#include <dlfcn.h>

#include "adapters/gomp/runtime.h"
#include "adapters/gomp/untraced.h"
#include "adapters/libtare.h"
#include "timing/sites.h"

static void forget_runtimes(void *unused)
{
    (void)unused;
    runtimes_forget_unloaded();
}

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    int (*next)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");

    /* The loader does not know that code uses a runtime of the global scope through us, and might
     * unload it. A lookup makes it a dependency of this library. */
    if (runtimes_are_in_use)
        (void)dlsym(RTLD_DEFAULT, "omp_get_level");
    int result = next(handle);
    if (libtare_is_ours())
        tare_sites_forget_unloaded();
    else
        untraced_forget_unloaded();
    if (runtimes_are_in_use)
        run_on_spare_stack(forget_runtimes, NULL);
    return result;
}
