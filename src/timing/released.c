/* Symbols that only the parts of release 1.0 look for in libtare. That release had the infiniband
 * and sysfs sources here. They are in libtare-counters, so these tables pass each call on to it. */
#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/build.h"
#include "base/log.h"
#include "base/objects.h"
#include "base/source.h"
#include "record/job.h"

#define COUNTERS "libtare-counters.so.1"

static const struct tare_source *load(const char *symbol)
{
    void *library = dlopen(COUNTERS, RTLD_NOW | RTLD_NOLOAD);

    if (!library)
        library = dlopen(TARE_LIBDIR "/" COUNTERS, RTLD_NOW);
    return library ? dlsym(library, symbol) : NULL;
}

static int explain_failure(char *reason, size_t size)
{
    snprintf(reason, size, "%s", dlerror());
    return -ENODEV;
}

/* X(source, type, function, parameters, arguments, the result if the counters cannot be loaded) */
#define RELEASED_FUNCTIONS(X, S)                                                                   \
    X(S, int, probe, (char *reason, size_t size), (reason, size), explain_failure(reason, size))   \
    X(S, int, next, (int code), (code), -ENOENT)                                                   \
    X(S, int, lookup, (const char *name), (name), -ENOENT)                                         \
    X(S, int, describe, (int code, struct tare_event_info *info), (code, info), -ENOENT)           \
    X(S, struct tare_set *, create, (void), (), NULL)                                              \
    X(S, int, add, (struct tare_set * set, int code), (set, code), -ENODEV)                        \
    X(S, int, start, (struct tare_set * set), (set), -ENODEV)                                      \
    X(S, int, reset, (struct tare_set * set), (set), -ENODEV)                                      \
    X(S, int, read, (struct tare_set * set, const long long **values), (set, values), -ENODEV)     \
    X(S, int, read_fresh, (struct tare_set * set, const long long **values), (set, values),        \
      -ENODEV)                                                                                     \
    X(S, int, status, (const struct tare_set *set, int slot), (set, slot), 0)

/* Those that return nothing: X(source, function, parameters, arguments) */
#define RELEASED_PROCEDURES(X, S)                                                                  \
    X(S, explain, (const char *name), (name))                                                      \
    X(S, destroy, (struct tare_set * set), (set))                                                  \
    X(S, remove, (struct tare_set * set, int slot), (set, slot))                                   \
    X(S, stop, (struct tare_set * set), (set))                                                     \
    X(S, shutdown, (void), ())

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists */
#define DEFINE_FUNCTION(source, type, function, parameters, arguments, otherwise)                  \
    static type source##_##function parameters                                                     \
    {                                                                                              \
        const struct tare_source *real = real_##source();                                          \
        return real ? real->function arguments : otherwise;                                        \
    }
#define DEFINE_PROCEDURE(source, function, parameters, arguments)                                  \
    static void source##_##function parameters                                                     \
    {                                                                                              \
        const struct tare_source *real = real_##source();                                          \
        if (real)                                                                                  \
            real->function arguments;                                                              \
    }
#define FUNCTION_FIELD(source, type, function, ...) .function = source##_##function,
#define PROCEDURE_FIELD(source, function, ...) .function = source##_##function,
/* NOLINTEND(bugprone-macro-parentheses) */

/* A table whose first call loads the counters, and which passes each call on to theirs. */
#define MOVED_SOURCE(source)                                                                       \
    static const struct tare_source *real_##source(void)                                           \
    {                                                                                              \
        static const struct tare_source *_Atomic real;                                             \
        if (!real)                                                                                 \
            real = load("tare_" #source "_source");                                                \
        return real;                                                                               \
    }                                                                                              \
    RELEASED_PROCEDURES(DEFINE_PROCEDURE, source)                                                  \
    RELEASED_FUNCTIONS(DEFINE_FUNCTION, source)                                                    \
    const struct tare_source tare_##source##_source = {                                            \
        .size = offsetof(struct tare_source, set_max),                                             \
        .name = #source,                                                                           \
        .description = "tare's " #source " events",                                                \
        RELEASED_PROCEDURES(PROCEDURE_FIELD, source) RELEASED_FUNCTIONS(FUNCTION_FIELD, source)}

MOVED_SOURCE(infiniband);
MOVED_SOURCE(sysfs);

/* Without it the loader would stop a program that has the MPI wrappers. They take NULL to mean that
 * there is no trace. */
void *tare_trace_header(void)
{
    static atomic_bool has_logged;

    if (!atomic_exchange(&has_logged, true) && tare_is_first_rank())
        tare_log(BUILDS_DIFFER, object_path(__builtin_return_address(0)), object_path(tare_build));
    return NULL;
}
