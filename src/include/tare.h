/* tare: regions, spans and traces for parallel programs. tare(3) is the manual.
 *
 * No function needs any set-up, changes errno or fails: what cannot be measured is counted and
 * reported. With -DTARE_DISABLE everything compiles to nothing, and the program needs no libtare.
 *
 * Ownership: names are copied, handles last as long as the process, and there is nothing to free.
 * Threads: any thread, constructor, exit handler or signal handler may call every function;
 * tare(3) names the settings under which a first use calls malloc, which a handler must avoid. */
#ifndef TARE_H
#define TARE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Stands for a name until the process ends. Equal names give equal handles, and none is 0. */
typedef uint32_t tare_region_t;

#ifndef TARE_DISABLE

/* Calls skip the PLT: its jump is a tenth of what a probe adds to the clock read. */
#if defined(__GNUC__) && !defined(__clang__)
#define TARE_API_ extern __attribute__((__nothrow__, __noplt__))
#else
#define TARE_API_ extern __attribute__((__nothrow__))
#endif

/* Looks a name up, and copies it if it is new. Slower than a probe: keep the handle. */
TARE_API_ tare_region_t tare_region(const char *name);

/* Regions nest, and end on the thread that began them. */
TARE_API_ void tare_begin(tare_region_t region);
TARE_API_ void tare_end(tare_region_t region);

/* Spans may overlap, and end on any thread of the process. They exist only in traces. */
TARE_API_ void tare_span_begin(tare_region_t name, uint64_t id);
TARE_API_ void tare_span_end(tare_region_t name, uint64_t id);

/* An id that no other call in this process returns. */
TARE_API_ uint64_t tare_span_id(void);

/* An instant, and the program's own value at this instant. They exist only in traces. */
TARE_API_ void tare_mark(tare_region_t name);
TARE_API_ void tare_value(tare_region_t name, double value);

/* While the process is paused, regions that begin are not measured; open ones end as usual. */
TARE_API_ void tare_pause(void);
TARE_API_ void tare_resume(void);

/* For the macros: tare_region, which also stores the handle in `*site`. */
TARE_API_ tare_region_t tare_site(tare_region_t *site, const char *name) __attribute__((__cold__));

/* The handle of a string literal, looked up once per call site. */
#define TARE_REGION(name)                                                                          \
    __extension__({                                                                                \
        static tare_region_t tare_site_;                                                           \
        tare_region_t tare_known_ = __atomic_load_n(&tare_site_, __ATOMIC_ACQUIRE);                \
        tare_known_ ? tare_known_ : tare_site(&tare_site_, "" name);                               \
    })

static __inline__ __attribute__((__no_instrument_function__)) tare_region_t
tare_scope_begin_(tare_region_t region)
{
    tare_begin(region);
    return region;
}

static __inline__ __attribute__((__no_instrument_function__)) void
tare_scope_end_(const tare_region_t *region)
{
    tare_end(*region);
}

#define TARE_JOIN_(a, b) a##b
#define TARE_UNIQUE_(a, b) TARE_JOIN_(a, b)

/* A region that ends with the enclosing block. */
#define TARE_SCOPE(name)                                                                           \
    __attribute__((__cleanup__(tare_scope_end_), __unused__)) const tare_region_t TARE_UNIQUE_(    \
        tare_scope_, __COUNTER__) = tare_scope_begin_(TARE_REGION(name))

#else

#define TARE_NOTHING_                                                                              \
    static __inline__ __attribute__((__always_inline__, __no_instrument_function__))

/* clang-format off */
TARE_NOTHING_ tare_region_t tare_region(const char *name) { (void)name; return 1; }
TARE_NOTHING_ void tare_begin(tare_region_t region) { (void)region; }
TARE_NOTHING_ void tare_end(tare_region_t region) { (void)region; }
TARE_NOTHING_ void tare_span_begin(tare_region_t name, uint64_t id) { (void)name; (void)id; }
TARE_NOTHING_ void tare_span_end(tare_region_t name, uint64_t id) { (void)name; (void)id; }
TARE_NOTHING_ uint64_t tare_span_id(void) { return 0; }
TARE_NOTHING_ void tare_mark(tare_region_t name) { (void)name; }
TARE_NOTHING_ void tare_value(tare_region_t name, double value) { (void)name; (void)value; }
TARE_NOTHING_ void tare_pause(void) {}
TARE_NOTHING_ void tare_resume(void) {}
/* clang-format on */

#define TARE_REGION(name) ((tare_region_t)sizeof("" name))
#define TARE_SCOPE(name) (void)TARE_REGION(name)

#endif

#define TARE_BEGIN(name) tare_begin(TARE_REGION(name))
#define TARE_END(name) tare_end(TARE_REGION(name))
#define TARE_SPAN_BEGIN(name, id) tare_span_begin(TARE_REGION(name), (uint64_t)(id))
#define TARE_SPAN_END(name, id) tare_span_end(TARE_REGION(name), (uint64_t)(id))
#define TARE_MARK(name) tare_mark(TARE_REGION(name))
#define TARE_VALUE(name, value) tare_value(TARE_REGION(name), (value))

#ifdef __cplusplus
}
#endif

#endif
