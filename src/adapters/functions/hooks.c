/* The hooks that -finstrument-functions calls. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/objects.h"
#include "symbols/filter.h"
#include "timing/sites.h"

typedef void hook(void *function, void *caller);

/* Those of another tool, which ours stand in front of. */
static hook *_Atomic next_enter, *_Atomic next_exit;

/* libc's do nothing. */
static hook *next_hook(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    struct object libc;

    return tare_object_at((uintptr_t)gnu_get_libc_version(), &libc) &&
                   libc.start <= (uintptr_t)next && (uintptr_t)next < libc.end
               ? NULL
               : (hook *)next;
}

/* A library's constructor may be instrumented, and run before ours. */
__attribute__((constructor)) static void find_next_hooks(void)
{
    static _Atomic bool found;

    if (found)
        return;
    next_enter = next_hook("__cyg_profile_func_enter");
    next_exit = next_hook("__cyg_profile_func_exit");
    found = true;
}

static struct site make_site(uint64_t key, const void *unused)
{
    const char *list = secure_getenv("TARE_FUNCTIONS");
    struct code place = {.addresses = {key}, .depth = 1};
    char name[TRACE_TEXT_MAX + 1];

    (void)unused;
    find_next_hooks();
    if (!list)
        return (struct site){.region = tare_code_region("", KIND_FUNCTION, &place)};
    tare_function_name(name, key);
    return (struct site){
        .region = tare_filter_wants(list, name) ? tare_region_of_kind(name, KIND_FUNCTION) : 0};
}

HOT tare_region_t region_of(void *function)
{
    return site_find(site_key(SITE_FUNCTION, (uintptr_t)function), make_site, NULL).region;
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    tare_region_t region = region_of(function);

    if (RARELY(next_enter))
        next_enter(function, caller);
    if (region)
        tare_begin(region);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    tare_region_t region = region_of(function);

    if (region)
        tare_end(region);
    if (RARELY(next_exit))
        next_exit(function, caller);
}
