#include "adapters/gomp/doacross.h"

#include <stdarg.h>
#include <sys/param.h>

#include "adapters/gomp/binding.h"
#include "adapters/gomp/call.h"

enum {
    FEW_LOOPS = 8,
    MANY_LOOPS = 64
};

THREAD_LOCAL unsigned doacross_loops;

/* GCC's call has an argument for each loop of the nest, and C can pass on only a fixed number. */
#define FOUR(n) indexes[n], indexes[(n) + 1], indexes[(n) + 2], indexes[(n) + 3]
#define EIGHT(n) FOUR(n), FOUR((n) + 4)

static __attribute__((noinline)) void wait_in_deep_nest(void (*wait)(machine_word, ...),
                                                        machine_word first, va_list rest)
{
    machine_word indexes[MANY_LOOPS] = {first};

    for (unsigned loop = 1; loop < MIN(doacross_loops, MANY_LOOPS); loop++)
        indexes[loop] = va_arg(rest, machine_word);
    wait(EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56));
}

static void wait_in_nest(void (*wait)(machine_word, ...), tare_region_t region, machine_word first,
                         va_list rest)
{
    machine_word indexes[FEW_LOOPS] = {first};

    if (region)
        tare_begin(region);
    if (doacross_loops > FEW_LOOPS) {
        wait_in_deep_nest(wait, first, rest);
    } else {
        for (unsigned loop = 1; loop < doacross_loops; loop++)
            indexes[loop] = va_arg(rest, machine_word);
        wait(EIGHT(0));
    }
    if (region)
        tare_end(region);
}

static struct site make_wait_site(uint64_t key, const void *unused)
{
    struct construct_place where = {.address = site_address(key)};
    struct site site = {.region = construct_region(ORDERED, where)};
    struct object object;

    (void)unused;
    if (llvm_binding_of(site_address(key), &object))
        site.note = note_of_runtime(runtime_of(&object));
    return site;
}

/* For a runtime other than libgomp. The region is 0 if this wait is not recorded. */
HOT struct site wait_site(uintptr_t address)
{
    struct site site = site_find(site_key(SITE_DOACROSS, address), make_wait_site, NULL);

    if (site.region)
        site.region = is_left_out() ? 0 : within_budget(ORDERED, site.region);
    return site;
}

#define DEFINE_WAIT(name)                                                                          \
    ENTRY(void, name, "GOMP_4.5", machine_word first, ...)                                         \
    {                                                                                              \
        struct gomp_call call = call_at(ORDERED, CALLER);                                          \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        wait_in_nest(REAL(call.runtime, name),                                                     \
                     call.runtime->is_libgomp ? call.region : wait_site(CALLER).region, first,     \
                     rest);                                                                        \
        va_end(rest);                                                                              \
    }
DEFINE_WAIT(GOMP_doacross_wait)
DEFINE_WAIT(GOMP_doacross_ull_wait)

ENTRY(void, __kmpc_doacross_wait, "VERSION", machine_word location, machine_word thread,
      machine_word iteration)
{
    struct site site = wait_site(CALLER);
    struct omp_runtime *runtime = site.note ? runtime_of_note(site.note) : &unknown_runtime;

    if (site.region)
        tare_begin(site.region);
    REAL(runtime, __kmpc_doacross_wait)(location, thread, iteration);
    if (site.region)
        tare_end(site.region);
}
