/* Wraps dlclose, to forget the functions of a library that is closed: others may come to have their
 * addresses. */
#include <dlfcn.h>

#include "adapters/libtare.h"
#include "timing/sites.h"

__attribute__((visibility("default"))) int dlclose(void *handle)
{
    int (*next)(void *) = (int (*)(void *))dlsym(RTLD_NEXT, "dlclose");
    int result = next(handle);

    if (libtare_is_ours())
        tare_sites_forget_unloaded();
    return result;
}
