#include "libraries.h"

#include <dlfcn.h>
#include <string.h>

#include "base/build.h"
#include "base/log.h"
#include "base/objects.h"
#include "counters/library.h"

#pragma weak tare_library_build
#pragma weak tare_counters_redirect_log

/* A reference would have the linker copy a table into the command, with this build's size. */
#define TIMING_SOURCE dlvsym(RTLD_DEFAULT, "tare_timing_source", "TARE_PRIVATE")
#define COUNTER_SOURCE(name) dlvsym(RTLD_DEFAULT, "tare_" #name "_source", "TARE_COUNTERS")

static bool is_ours(const char *(*build)(void), const void *in_library)
{
    static bool has_logged;

    if (build && strcmp(build(), tare_build) == 0)
        return true;
    if (!has_logged)
        tare_log(BUILDS_DIFFER, object_path(tare_build), object_path(in_library));
    has_logged = true;
    return false;
}

bool has_libtare(void)
{
    return is_ours(tare_library_build, TIMING_SOURCE);
}

bool has_counters(void)
{
    return is_ours(tare_counters_build, COUNTER_SOURCE(sysfs));
}

const struct tare_source *const *event_sources(void)
{
    static const struct tare_source *sources[4];
    const struct tare_source **next = sources;

    if (sources[0])
        return sources;
    if (has_counters()) {
        *next++ = COUNTER_SOURCE(infiniband);
        *next++ = COUNTER_SOURCE(sysfs);
    }
    *next = library_timing_source();
    return sources;
}

const struct counter_reader *library_counter_reader(void)
{
    return has_counters() ? dlvsym(RTLD_DEFAULT, "tare_counter_reader", "TARE_COUNTERS") : NULL;
}

const struct tare_source *library_timing_source(void)
{
    return has_libtare() ? TIMING_SOURCE : NULL;
}

void redirect_logs(void (*print)(const char *line, size_t length))
{
    if (has_counters())
        tare_counters_redirect_log(print);
    tare_log_redirect(print);
}
