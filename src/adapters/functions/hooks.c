/* The hooks that -finstrument-functions calls. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/libtare.h"
#include "base/objects.h"
#include "symbols/filter.h"
#include "timing/sites.h"
#include "timing/thread.h"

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
static void find_next_hooks(void)
{
    static _Atomic bool found;

    if (found)
        return;
    next_enter = next_hook("__cyg_profile_func_enter");
    next_exit = next_hook("__cyg_profile_func_exit");
    found = true;
}

/* Of all that `tare record` preloads, this tells of a libtare of another build; see refusal.c. */
__attribute__((constructor)) static void on_load(void)
{
    find_next_hooks();
    libtare_is_ours();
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

/* Most calls of a large program are of functions that are left out. For those, the hooks do only
 * this, and need no frame. Returns NULL for any other. */
HOT const struct site *left_out(void *function)
{
    uint64_t key = site_key(SITE_FUNCTION, (uintptr_t)function);
    const struct site_slot *slot = site_home(key);

    return atomic_load_explicit(&slot->key, memory_order_acquire) == key && !slot->site.region
               ? &slot->site
               : NULL;
}

/* A call may have begun before its function was switched off. */
HOT bool is_open(struct site site)
{
    return site.note && (tare_region_t)tare_this_thread->top->key == site.note;
}

static __attribute__((noinline)) void enter_function(void *function, void *caller)
{
    enum {
        PROBES = 3 /* with the hooks */
    };
    uint64_t key = site_key(SITE_FUNCTION, (uintptr_t)function);
    tare_region_t region = site_find(key, make_site, NULL).region;

    if (RARELY(!region) && !libtare_is_ours())
        find_next_hooks();
    if (RARELY(next_enter))
        next_enter(function, caller);
    if (region && budget_admits(&tare_this_thread->budget, region, PROBES))
        tare_begin(region);
    else if (region)
        tare_site_switch_off(key);
}

static __attribute__((noinline)) void exit_function(void *function, void *caller)
{
    struct site site = site_find(site_key(SITE_FUNCTION, (uintptr_t)function), make_site, NULL);

    if (site.region || is_open(site))
        tare_end(site.region ? site.region : site.note);
    if (RARELY(next_exit))
        next_exit(function, caller);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    if (RARELY(!left_out(function) || next_enter))
        enter_function(function, caller);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    const struct site *site = left_out(function);

    if (RARELY(!site || is_open(*site) || next_exit))
        exit_function(function, caller);
}
