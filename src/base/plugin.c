#include "base/plugin.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/log.h"

const void *plugin_load(const char *name)
{
    char path[sizeof TARE_LIBDIR + 64], symbol[64];

    snprintf(path, sizeof path, "%s/tare/%s.so", TARE_LIBDIR, name);
    snprintf(symbol, sizeof symbol, "tare_%s", name);
    void *plugin = dlopen(path, RTLD_NOW);
    const void *table = plugin ? dlsym(plugin, symbol) : NULL;
    if (!table)
        tare_log("a part of tare cannot be loaded: %s", dlerror());
    return table;
}
