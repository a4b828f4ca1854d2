/* The hooks that code compiled with -finstrument-functions calls. Each function becomes a region,
 * unless TARE_FUNCTIONS or the budget leaves it out. The common cases are straight code, and all
 * others are tail calls. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <stdlib.h>

#include "adapters/libtare.h"
#include "base/objects.h"
#include "symbols/filter.h"
#include "timing/inline.h"
#include "timing/sites.h"

typedef void hook(void *function, void *caller);

/* Those of another tool, which ours stand in front of. */
static hook *_Atomic next_enter, *_Atomic next_exit;

/* NULL if the next is libc's, which does nothing. */
static hook *next_hook(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    struct object libc;

    if (tare_object_at((uintptr_t)gnu_get_libc_version(), &libc) && libc.start <= (uintptr_t)next &&
        (uintptr_t)next < libc.end)
        return NULL;
    return (hook *)next;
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

/* Of all the adapters that `tare record` preloads, this is the one that tells the user of a libtare
 * of another build; see refusal.c. */
__attribute__((constructor)) static void on_load(void)
{
    find_next_hooks();
    libtare_is_ours();
}

static struct site make_site(uint64_t key, const void *unused)
{
    static atomic_flag has_recorded_list;
    const char *list = secure_getenv("TARE_FUNCTIONS");
    struct code place = {.addresses = {key}, .depth = 1};
    char name[TRACE_TEXT_MAX + 1];

    (void)unused;
    find_next_hooks();
    if (!list)
        return (struct site){.region = tare_code_region("", KIND_FUNCTION, &place)};
    if (!atomic_flag_test_and_set(&has_recorded_list))
        tare_trace_property(TRACE_FUNCTIONS, list);
    tare_function_name(name, key);
    if (!tare_filter_wants(list, name))
        return (struct site){0};
    return (struct site){.region = tare_region_of_kind(name, KIND_FUNCTION)};
}

/* Whether the function was switched off after its present call had begun. Its site's note is then
 * the region that it had. */
HOT bool is_open(struct site site)
{
    return RARELY(site.note) && (tare_region_t)tare_this_thread->top->key == site.note;
}

static __attribute__((noinline)) void enter_generally(void *function, void *caller)
{
    enum {
        PROBES = 3 /* what a call costs: its begin, its end, and one more for the hooks */
    };
    uint64_t key = site_key(SITE_FUNCTION, (uintptr_t)function);
    tare_region_t region = site_find(key, make_site, NULL).region;

    if (RARELY(!region) && !libtare_is_ours())
        find_next_hooks();
    if (RARELY(next_enter))
        next_enter(function, caller);
    if (!region)
        return;
    if (budget_allows(&tare_this_thread->budget, region, PROBES))
        tare_begin(region);
    else
        tare_site_switch_off(key);
}

static __attribute__((noinline)) void exit_generally(void *function, void *caller)
{
    struct site site = site_find(site_key(SITE_FUNCTION, (uintptr_t)function), make_site, NULL);

    if (site.region)
        tare_end(site.region);
    else if (is_open(site))
        tare_end(site.note);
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
        tare_end(region);
    else
        inline_end(region, clock_counter());
}

/* NULL unless the function is known, found at the first try, and ours are the only hooks. */
HOT const struct site *quick_site(void *function, hook *next)
{
    uint64_t key = site_key(SITE_FUNCTION, (uintptr_t)function);
    const struct site_slot *slot = site_first_slot(key);

    if (RARELY(atomic_load_explicit(&slot->key, memory_order_acquire) != key || next))
        return NULL;
    return &slot->site;
}

static __attribute__((noinline)) void time_hook(hook *call, void *function, void *caller)
{
    TIME_CALL_AGAIN(ADAPTER_FUNCTIONS, call(function, caller));
}

/* As is_due_to_be_timed, for a call that has no quick site. Another tool's time is not ours, and
 * libtare may be of another build. */
HOT bool general_call_is_due(hook *next)
{
    return !next && visible_sites == &tare_sites && is_due_to_be_timed();
}

/* Most calls of a large program are of functions that are left out, and take no jump here. */
static void on_enter(void *function, void *caller)
{
    const struct site *site = quick_site(function, next_enter);

    if (!site) {
        if (general_call_is_due(next_enter))
            time_hook(on_enter, function, caller);
        else
            enter_generally(function, caller);
        return;
    }
    tare_region_t region = site->region;
    if (MOSTLY(!region))
        return;
    if (is_due_to_be_timed())
        time_hook(on_enter, function, caller);
    else
        enter_function(function, caller, region);
}

static void on_exit_of_function(void *function, void *caller)
{
    const struct site *site = quick_site(function, next_exit);

    if (!site && general_call_is_due(next_exit)) {
        time_hook(on_exit_of_function, function, caller);
        return;
    }
    if (!site || RARELY(is_open(*site))) {
        exit_generally(function, caller);
        return;
    }
    tare_region_t region = site->region;
    if (MOSTLY(!region))
        return;
    if (is_due_to_be_timed())
        time_hook(on_exit_of_function, function, caller);
    else
        exit_function(region);
}

hook __cyg_profile_func_enter __attribute__((alias("on_enter")));
hook __cyg_profile_func_exit __attribute__((alias("on_exit_of_function")));
