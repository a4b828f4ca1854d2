#include "timing/sites.h"

#include "base/array.h"
#include "base/log.h"
#include "timing/lock.h"
#include "timing/modules.h"

#define FORGOTTEN UINT64_MAX

enum {
    SITES_MAX = 1 << (SITE_BITS - 1)
};

/* Pages that are never touched cost nothing. */
struct site_slot tare_sites[1 << SITE_BITS];
static struct site_slot *used[SITES_MAX];
static _Atomic size_t count;

/* The key's slot, or the free one where it belongs. */
static struct site_slot *find(uint64_t key)
{
    struct site_slot *forgotten = NULL;

    for (size_t i = site_home(key);; i = (i + 1) % COUNT_OF(tare_sites)) {
        uint64_t found = tare_sites[i].key;
        if (found == key)
            return &tare_sites[i];
        if (!found)
            return forgotten ? forgotten : &tare_sites[i];
        if (found == FORGOTTEN && !forgotten)
            forgotten = &tare_sites[i];
    }
}

struct addition {
    uint64_t key;
    site_maker *make;
    const void *context;
    struct site site;
};

static void add(void *argument)
{
    struct addition *addition = argument;
    uint64_t since = tare_now();
    struct site site = addition->make(addition->key, addition->context);

    process_lock();
    struct site_slot *slot = find(addition->key);
    if (!slot->key && count < SITES_MAX) {
        used[count++] = slot;
        slot->key = FORGOTTEN;
        if (count == SITES_MAX)
            tare_log("there are %d functions and constructs; no later one is measured", SITES_MAX);
    }
    if (slot->key == FORGOTTEN) {
        slot->site = site;
        slot->key = addition->key; /* publishes the site */
    }
    addition->site = slot->site;
    process_unlock();
    tare_stalled_since(since);
}

struct site tare_site_add(uint64_t key, site_maker *make, const void *context)
{
    const struct site_slot *slot = find(key);
    struct addition addition = {key, make, context, {0}};

    if (slot->key == key)
        return slot->site;
    if (!tare_is_aside() && count < SITES_MAX)
        tare_aside(add, &addition);
    return addition.site;
}

void tare_site_switch_off(uint64_t key)
{
    struct site_slot *slot = find(key);
    struct site off = {.note = slot->site.region};

    if (slot->key == key && off.note)
        __atomic_store(&slot->site, &off, __ATOMIC_RELAXED);
}

static void forget(uintptr_t start, uintptr_t end)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t key = used[i]->key;
        if (key >> SITE_TAG_SHIFT != SITE_TEXT && start <= site_address(key) &&
            site_address(key) < end)
            used[i]->key = FORGOTTEN;
    }
}

static void forget_unloaded(void *unused)
{
    (void)unused;
    modules_find_unloaded(forget);
}

void tare_sites_forget_unloaded(void)
{
    if (count)
        tare_aside(forget_unloaded, NULL);
}
