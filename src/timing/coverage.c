#include "timing/coverage.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/globs.h"
#include "base/log.h"
#include "format/openmp.h"
#include "record/job.h"
#include "record/settings.h"
#include "symbols/filter.h"
#include "timing/profile.h"

static bool has_included_any;

bool coverage_is_on(void)
{
    return settings.region_events[0] && (settings.folder[0] || profile_is_wanted());
}

/* Spaces separate nothing, since the names of regions may have them. `glob` starts as all zero. */
static bool next_glob(struct function_glob *glob)
{
    const char *at = glob->text ? glob->text + glob->length : settings.region_names;

    at += strspn(at, ",; \t\r\n");
    glob->excludes = *at == '!';
    glob->text = glob->excludes ? at + 1 : at;
    glob->length = tare_glob_span(glob->text, glob->text, ",;\r\n");
    while (glob->length && strchr(" \t", glob->text[glob->length - 1]))
        glob->length--;
    return *at;
}

static bool has_inclusion(void)
{
    for (struct function_glob glob = {0}; next_glob(&glob);)
        if (!glob.excludes)
            return true;
    return false;
}

static uint32_t included_kinds(void)
{
    if (settings.region_kinds)
        return settings.region_kinds;
    return has_inclusion() ? 0 : 1 << KIND_USER;
}

/* A function is also known without its parameters, and a construct without its place. */
static bool matches(const char *glob, const struct region *region)
{
    bool is_construct = region->kind >= KIND_OMP && region->kind <= KIND_OMP_TASK;

    if (region->kind == KIND_FUNCTION)
        return tare_filter_matches(glob, region->name);
    return tare_glob_matches(glob, region->name) ||
           (is_construct && openmp_name_is(region->name, glob));
}

bool coverage_includes(const struct region *region)
{
    char text[GLOB_LENGTH_MAX + 1];

    if (!coverage_is_on())
        return false;
    bool includes = included_kinds() >> region->kind & 1;
    for (struct function_glob glob = {0}; next_glob(&glob);) {
        size_t length = MIN(glob.length, GLOB_LENGTH_MAX);
        memcpy(text, glob.text, length);
        text[length] = '\0';
        if (matches(text, region))
            includes = !glob.excludes;
    }
    has_included_any |= includes;
    return includes;
}

bool coverage_includes_adapters(void)
{
    return coverage_is_on() && (included_kinds() & ~(1 << KIND_USER) || has_inclusion());
}

void coverage_finish(void)
{
    const char *cause = settings.region_kinds || settings.region_names[0]
                            ? "it ran no region of those kinds and names"
                            : "it ran no region of its own; add others with --region-kinds or "
                              "TARE_REGION_KINDS, as in omp,mpi";

    if (settings.region_events[0] && !has_included_any && tare_is_first_rank())
        tare_log("process %d (%s) has read no counters: %s", getpid(),
                 program_invocation_short_name,
                 coverage_is_on() ? cause : "TARE_REGION_EVENTS needs TARE_REPORT or a trace");
}
