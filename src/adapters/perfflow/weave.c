/* The two functions that a program calls if it was compiled with PerfFlowAspect's plugin. Its
 * annotations become regions, spans and marks. */
#include <string.h>

#include "adapters/libtare.h"
#include "base/map.h"
#include "symbols/demangle.h"
#include "timing/sites.h"

/* Counts by region, which serve as the ids of spans: the n-th async end closes the n-th async
 * begin, as in PerfFlowAspect. */
static _Atomic uint64_t begun[TRACE_NAMES_MAX + 1], ended[TRACE_NAMES_MAX + 1];

static struct site make_site(uint64_t key, const void *function)
{
    char name[TRACE_TEXT_MAX + 1];

    (void)key;
    tare_demangle(name, function);
    return (struct site){.region = tare_region_of_kind(name, KIND_FUNCTION)};
}

static tare_region_t region_of(const char *function)
{
    const char *name = function ? function : "?";
    uint64_t hash = tare_hash_text(name) >> (64 - SITE_TAG_SHIFT);

    return site_find(site_key(SITE_TEXT, hash), make_site, name).region;
}

static bool is_around(const char *pointcut)
{
    return !pointcut || strncmp(pointcut, "around", strlen("around")) == 0;
}

/* A span that begins in one function and ends in another is known by its scope. */
static tare_region_t span_of(const char *function, const char *scope, const char *pointcut)
{
    return region_of(!is_around(pointcut) && scope && *scope ? scope : function);
}

void perfflow_weave_before(int async, const char *module, const char *function, const char *scope,
                           const char *flow, const char *pointcut)
{
    (void)module;
    (void)flow;
    if (!libtare_is_ours())
        return;
    if (async) {
        tare_region_t span = span_of(function, scope, pointcut);
        tare_span_begin(span, ++begun[span]);
    } else if (is_around(pointcut)) {
        tare_begin(region_of(function));
    } else {
        tare_mark(region_of(function));
    }
}

void perfflow_weave_after(int async, const char *module, const char *function, const char *scope,
                          const char *flow, const char *pointcut)
{
    (void)module;
    (void)flow;
    if (!libtare_is_ours())
        return;
    if (async) {
        tare_region_t span = span_of(function, scope, pointcut);
        tare_span_end(span, ++ended[span]);
    } else if (is_around(pointcut)) {
        tare_end(region_of(function));
    } else {
        tare_mark(region_of(function));
    }
}
