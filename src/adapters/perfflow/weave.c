/* The two functions that code woven by PerfFlowAspect calls. */
#include <stdlib.h>
#include <string.h>

#include "adapters/symbols/sites.h"
#include "adapters/symbols/symbols.h"
#include "base/map.h"

/* By name. The n-th async end closes the n-th async begin, as in PerfFlowAspect. */
static _Atomic uint64_t begun[TRACE_NAMES_MAX + 1], ended[TRACE_NAMES_MAX + 1];

static tare_region_t name_function(uint64_t key, const void *function)
{
    char *demangled = symbols_demangle(function);
    tare_region_t region = tare_region_of_kind(demangled ? demangled : function, KIND_FUNCTION);

    (void)key;
    free(demangled);
    return region;
}

static tare_region_t region_of(const char *function)
{
    function = function ? function : "?";
    return site_region(tare_hash_text(function) | 1, name_function, function);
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
    (void)module, (void)flow;
    if (async) {
        tare_region_t span = span_of(function, scope, pointcut);
        tare_span_begin(span, ++begun[span]);
    } else {
        (is_around(pointcut) ? tare_begin : tare_mark)(region_of(function));
    }
}

void perfflow_weave_after(int async, const char *module, const char *function, const char *scope,
                          const char *flow, const char *pointcut)
{
    (void)module, (void)flow;
    if (async) {
        tare_region_t span = span_of(function, scope, pointcut);
        tare_span_end(span, ++ended[span]);
    } else {
        (is_around(pointcut) ? tare_end : tare_mark)(region_of(function));
    }
}
