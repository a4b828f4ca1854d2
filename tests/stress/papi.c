/* Long use through PAPI leaks neither memory nor descriptors. */
#include <malloc.h>
#include <papi.h>

#include "support/events.h"

static int new_set(void)
{
    int set = PAPI_NULL;

    ck_assert_int_eq(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
    ck_assert_int_eq(PAPI_create_eventset(&set), PAPI_OK);
    ck_assert_int_eq(PAPI_add_named_event(set, "sysfs:::gauge:a"), PAPI_OK);
    return set;
}

TEST(a_hundred_thousand_starts_and_stops_stay_flat)
{
    long long value = 0;
    int errors = 0;

    put("a", "7");
    int set = new_set(), descriptors = open_descriptors();
    size_t heap = mallinfo2().uordblks;
    for (int i = 0; i < 100000; i++)
        if (PAPI_start(set) != PAPI_OK || PAPI_stop(set, &value) != PAPI_OK || value != 7)
            errors++;
    size_t grown = mallinfo2().uordblks;
    ck_assert_int_eq(errors, 0);
    ck_assert_uint_le(grown, heap + 4096);
    ck_assert_int_eq(open_descriptors(), descriptors);
    PAPI_shutdown();
}

/* PAPI itself keeps some memory of each cycle, so the cycles are compared with and without ours. */
static long heap_growth(int cycles, bool measuring)
{
    long heap = (long)mallinfo2().uordblks;

    for (int i = 0; i < cycles; i++) {
        if (measuring)
            ck_assert_int_eq(PAPI_start(new_set()), PAPI_OK);
        else
            PAPI_library_init(PAPI_VER_CURRENT);
        PAPI_shutdown();
    }
    return (long)mallinfo2().uordblks - heap;
}

TEST(a_thousand_inits_and_shutdowns_stay_flat)
{
    allow_papi_to_restart();
    put("a", "7");
    heap_growth(10, true);
    int descriptors = open_descriptors();
    long papis_own = heap_growth(100, false);
    ck_assert_int_le(heap_growth(1000, true), 10 * (papis_own > 0 ? papis_own : 0) + 16384);
    ck_assert_int_eq(open_descriptors(), descriptors);
}
