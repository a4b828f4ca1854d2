/* The hooks that -finstrument-functions calls. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/libtare.h"
#include "base/objects.h"
#include "symbols/filter.h"
#include "timing/inline.h"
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
    static atomic_flag has_told_list;
    const char *list = secure_getenv("TARE_FUNCTIONS");
    struct code place = {.addresses = {key}, .depth = 1};
    char name[TRACE_TEXT_MAX + 1];

    (void)unused;
    find_next_hooks();
    if (!list)
        return (struct site){.region = tare_code_region("", KIND_FUNCTION, &place)};
    if (!atomic_flag_test_and_set(&has_told_list))
        tare_trace_property(TRACE_FUNCTIONS, list);
    tare_function_name(name, key);
    if (!tare_filter_wants(list, name))
        return (struct site){0};
    return (struct site){.region = tare_region_of_kind(name, KIND_FUNCTION)};
}

/* A call may have begun before its function was switched off. */
HOT bool is_open(struct site site)
{
    return RARELY(site.note) && (tare_region_t)tare_this_thread->top->key == site.note;
}

static __attribute__((noinline)) void enter_generally(void *function, void *caller)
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

static __attribute__((noinline)) void exit_generally(void *function, void *caller)
{
    struct site site = site_find(site_key(SITE_FUNCTION, (uintptr_t)function), make_site, NULL);

    if (site.region || is_open(site))
        tare_end(site.region ? site.region : site.note);
    if (RARELY(next_exit))
        next_exit(function, caller);
}

HOT void enter_function(void *function, void *caller, tare_region_t region)
{
    const struct thread *thread = tare_this_thread;

    if (RARELY(thread->probe_mode != PROBE_EVENTS || thread->budget.is_on ||
               !inline_begin_as(KIND_FUNCTION, region, region, clock_counter())))
        enter_generally(function, caller);
}

HOT void exit_function(tare_region_t region)
{
    if (RARELY(tare_this_thread->probe_mode != PROBE_EVENTS))
        return tare_end(region);
    inline_end(region, clock_counter());
}

/* NULL unless the function is known, found at the first try, and ours are the only hooks. */
HOT const struct site *plain_site(void *function, hook *next)
{
    uint64_t key = site_key(SITE_FUNCTION, (uintptr_t)function);
    const struct site_slot *slot = site_home(key);

    return RARELY(atomic_load_explicit(&slot->key, memory_order_acquire) != key || next)
               ? NULL
               : &slot->site;
}

static __attribute__((noinline)) void time_hook(hook *call, void *function, void *caller)
{
    TIME_CALL_AGAIN(ADAPTER_FUNCTIONS, call(function, caller));
}

/* For a function that is not known to be ours to trace. */
HOT bool is_due_unless(hook *next)
{
    return !next && visible_sites == &tare_sites && is_due_to_be_timed();
}

/* Most calls of a large program are of functions that are left out, and take no jump here. */
static void on_enter(void *function, void *caller)
{
    const struct site *site = plain_site(function, next_enter);

    if (!site && is_due_unless(next_enter))
        return time_hook(on_enter, function, caller);
    if (!site)
        return enter_generally(function, caller);
    tare_region_t region = site->region;
    if (MOSTLY(!region))
        return;
    if (is_due_to_be_timed())
        return time_hook(on_enter, function, caller);
    enter_function(function, caller, region);
}

static void on_exit_of_function(void *function, void *caller)
{
    const struct site *site = plain_site(function, next_exit);

    if (!site && is_due_unless(next_exit))
        return time_hook(on_exit_of_function, function, caller);
    if (!site || RARELY(is_open(*site)))
        return exit_generally(function, caller);
    tare_region_t region = site->region;
    if (MOSTLY(!region))
        return;
    if (is_due_to_be_timed())
        return time_hook(on_exit_of_function, function, caller);
    exit_function(region);
}

hook __cyg_profile_func_enter __attribute__((alias("on_enter")));
hook __cyg_profile_func_exit __attribute__((alias("on_exit_of_function")));
