#include "timing/registry.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/log.h"
#include "base/map.h"
#include "base/table.h"
#include "timing/lock.h"

/* Entries never move, so readers need no lock. */
static struct region **by_handle;

/* Few, since the first write to each of their pages interrupts all threads. */
static struct region *_Atomic buckets[1 << 13];

static _Atomic uint32_t count, claims;
static struct arena memory;
void (*_Atomic registry_watcher)(tare_region_t handle);

static struct region *_Atomic *bucket_of(const char *name)
{
    return &buckets[(tare_hash_text(name) >> 16) % COUNT_OF(buckets)];
}

void registry_touch(void)
{
    for (size_t i = 0; i < COUNT_OF(buckets); i++)
        (void)*(struct region * _Atomic volatile *)&buckets[i];
}

struct region *registry_get(tare_region_t handle)
{
    return handle && handle <= count ? by_handle[handle] : NULL;
}

uint32_t registry_count(void)
{
    return count;
}

static tare_region_t find(const char *name)
{
    for (struct region *region = *bucket_of(name); region; region = region->next_in_bucket)
        if (strcmp(region->name, name) == 0)
            return region->handle;
    return 0;
}

static tare_region_t refuse(const char *name, const char *cause)
{
    static const char *last_cause;

    if (cause != last_cause)
        tare_log("region \"%.60s\" and others like it are not measured: %s", name, cause);
    last_cause = cause;
    return REGION_REFUSED;
}

static tare_region_t add(const char *name, const char *code)
{
    if (!name)
        return refuse("", "its name is NULL");
    size_t length = strnlen(name, TRACE_TEXT_MAX + 1);
    if (length > TRACE_TEXT_MAX)
        return refuse(name, "its name is longer than 4095 bytes");
    tare_region_t known = find(name);
    if (known)
        return known;
    if (count + 1 == TRACE_NAMES_MAX)
        return refuse(name, "there are 262143 names already");
    if (!by_handle)
        by_handle = table_map(TRACE_NAMES_MAX * sizeof(struct region *));
    size_t code_size = code ? strlen(code) + 1 : 0;
    struct region *region =
        by_handle ? arena_take(&memory, sizeof *region + length + 1 + code_size) : NULL;
    if (!region)
        return refuse(name, "out of memory");

    struct region *_Atomic *bucket = bucket_of(name);
    *region =
        (struct region){.finished = NO_TOTALS, .next_in_bucket = *bucket, .handle = count + 1};
    memcpy(region->name, name, length + 1);
    if (code)
        region->code = memcpy(region->name + length + 1, code, code_size);
    by_handle[region->handle] = region;
    count = region->handle;
    *bucket = region;
    return region->handle;
}

tare_region_t registry_reserve(const char *name)
{
    tare_region_t handle = name ? find(name) : 0;

    if (!handle) {
        process_lock();
        handle = add(name, NULL);
        process_unlock();
    }
    return handle;
}

uint32_t registry_claims(void)
{
    return claims;
}

struct name_request {
    const char *name, *code;
    enum trace_kind kind;
    tare_region_t handle;
};

static void claim(void *argument)
{
    struct name_request *request = argument;

    process_lock();
    request->handle = add(request->name, request->code);
    struct region *region = registry_get(request->handle);
    bool first = region && !region->claimed;
    if (first) {
        region->kind = request->kind;
        region->claimed = true;
        claims++;
    }
    process_unlock();
    if (first && request->kind == KIND_USER && registry_watcher)
        registry_watcher(request->handle);
}

tare_region_t registry_claim(const char *name, enum trace_kind kind, const char *code)
{
    struct name_request request = {
        .name = name, .code = code, .kind = kind, .handle = name ? find(name) : 0};

    if (request.handle && registry_get(request.handle)->claimed)
        return request.handle;
    return tare_on_spare_stack(claim, &request) ? request.handle : REGION_REFUSED;
}

tare_region_t tare_region_of_kind(const char *name, enum trace_kind kind)
{
    return registry_claim(name, kind, NULL);
}

tare_region_t tare_region(const char *name)
{
    return tare_region_of_kind(name, KIND_USER);
}

tare_region_t tare_site(tare_region_t *site, const char *name)
{
    tare_region_t handle = tare_region(name);

    /* Release: a thread that finds the handle finds its region. */
    __atomic_store_n(site, handle, __ATOMIC_RELEASE);
    return handle;
}

void totals_add(struct totals *sum, const struct totals *more)
{
    sum->calls += more->calls;
    sum->total += more->total;
    sum->self += more->self;
    sum->probes += more->probes;
    sum->cut_short += more->cut_short;
    sum->min = MIN(more->min, sum->min);
    sum->max = MAX(more->max, sum->max);
}
