#include "base/plugin.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/build.h"
#include "base/log.h"
#include "base/objects.h"

static bool is_ours(void *plugin, const char *path)
{
    static atomic_bool has_logged;
    const char *build = dlsym(plugin, "tare_build");

    if (build && strcmp(build, tare_build) == 0)
        return true;
    dlerror(); /* our failed search is not the program's */
    if (!atomic_exchange(&has_logged, true))
        tare_log(BUILDS_DIFFER, path, object_path(tare_build));
    return false;
}

const void *plugin_load(const char *name)
{
    char path[sizeof TARE_LIBDIR + 64], symbol[64];

    snprintf(path, sizeof path, "%s/tare/%s.so", TARE_LIBDIR, name);
    snprintf(symbol, sizeof symbol, "tare_%s", name);
    void *plugin = dlopen(path, RTLD_NOW);
    if (plugin && !is_ours(plugin, path))
        return NULL;
    const void *table = plugin ? dlsym(plugin, symbol) : NULL;
    if (!table)
        tare_log("a part of tare cannot be loaded: %s", dlerror());
    return table;
}
