/* The hooks that -finstrument-functions calls. */
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "adapters/symbols/sites.h"
#include "adapters/symbols/symbols.h"

/* Static, as a function's first call may be on a signal handler's small stack. */
static char name[TRACE_TEXT_MAX + 1], bare[TRACE_TEXT_MAX + 1], pattern[TRACE_TEXT_MAX + 1];

/* The last pattern that matches decides. With no match, only a list of exclusions keeps it. */
static bool is_wanted(const char *list)
{
    static const char separators[] = ",; \t\r\n";
    bool wanted = false, matched = false, includes = false;

    snprintf(bare, sizeof bare, "%.*s", (int)strcspn(name, "("), name);
    for (; list && *(list += strspn(list, separators)); list += strcspn(list, separators)) {
        bool excludes = *list == '!';
        snprintf(pattern, sizeof pattern, "%.*s", (int)strcspn(list, separators) - excludes,
                 list + excludes);
        includes |= !excludes;
        if (fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, bare, 0) == 0) {
            matched = true;
            wanted = !excludes;
        }
    }
    return matched ? wanted : !includes;
}

static tare_region_t name_function(uint64_t address, const void *unused)
{
    struct place place = symbols_find(address, false);

    (void)unused;
    if (place.function)
        snprintf(name, sizeof name, "%s", place.function);
    else
        snprintf(name, sizeof name, "%s+%#zx", place.module, place.offset);
    return is_wanted(secure_getenv("TARE_FUNCTIONS")) ? tare_region_of_kind(name, KIND_FUNCTION)
                                                      : 0;
}

static tare_region_t prepare(uint64_t key, const void *symbol)
{
    (void)key;
    symbols_prepare(symbol);
    return 0;
}

/* Through a key of its own, which gives it the namers' lock. */
__attribute__((constructor)) static void on_load(void)
{
    site_add(1, prepare, "__cyg_profile_func_enter");
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    tare_region_t region = site_region((uintptr_t)function, name_function, NULL);

    (void)caller;
    if (region)
        tare_begin(region);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    tare_region_t region = site_region((uintptr_t)function, name_function, NULL);

    (void)caller;
    if (region)
        tare_end(region);
}
