/* The wait of a doacross loop for an earlier iteration. OMPT reports only its end, so it is
 * recorded here for every runtime. */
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
#define FOUR(n) i[n], i[(n) + 1], i[(n) + 2], i[(n) + 3]
#define EIGHT(n) FOUR(n), FOUR((n) + 4)

static __attribute__((noinline)) void wait_in_deep_nest(void (*wait)(word, ...), word first,
                                                        va_list rest)
{
    word i[MANY_LOOPS] = {first};

    for (unsigned loop = 1; loop < MIN(doacross_loops, MANY_LOOPS); loop++)
        i[loop] = va_arg(rest, word);
    wait(EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24), EIGHT(32), EIGHT(40), EIGHT(48), EIGHT(56));
}

static void wait_in_nest(void (*wait)(word, ...), tare_region_t region, word first, va_list rest)
{
    word i[FEW_LOOPS] = {first};

    if (region)
        tare_begin(region);
    if (doacross_loops > FEW_LOOPS) {
        wait_in_deep_nest(wait, first, rest);
    } else {
        for (unsigned loop = 1; loop < doacross_loops; loop++)
            i[loop] = va_arg(rest, word);
        wait(EIGHT(0));
    }
    if (region)
        tare_end(region);
}

static struct site make_wait_site(uint64_t key, const void *unused)
{
    struct site site = {
        construct_name(ORDERED, (struct construct_place){.address = site_address(key)}), 0};
    struct object object;

    (void)unused;
    if (llvm_binding_of(site_address(key), &object))
        site.note = runtime_of(&object) - runtimes + 1;
    return site;
}

HOT struct site wait_site(uintptr_t address)
{
    struct site site = site_find(site_key(SITE_DOACROSS, address), make_wait_site, NULL);

    return (struct site){!site.region || is_left_out() ? 0 : within_budget(ORDERED, site.region),
                         site.note};
}

#define DEFINE_WAIT(name)                                                                          \
    ENTRY(void, name, "GOMP_4.5", word first, ...)                                                 \
    {                                                                                              \
        struct call call = call_at(ORDERED, CALLER);                                               \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        wait_in_nest(REAL(call.runtime, name),                                                     \
                     call.runtime->is_libgomp ? call.region : wait_site(CALLER).region, first,     \
                     rest);                                                                        \
        va_end(rest);                                                                              \
    }
DEFINE_WAIT(GOMP_doacross_wait)
DEFINE_WAIT(GOMP_doacross_ull_wait)

ENTRY(void, __kmpc_doacross_wait, "VERSION", word location, word thread, word iteration)
{
    struct site site = wait_site(CALLER);
    struct runtime *runtime = site.note ? &runtimes[site.note - 1] : &unknown_runtime;

    if (site.region)
        tare_begin(site.region);
    REAL(runtime, __kmpc_doacross_wait)(location, thread, iteration);
    if (site.region)
        tare_end(site.region);
}
