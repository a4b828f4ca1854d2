#include "timing/sites.h"

#include "base/log.h"
#include "base/table.h"
#include "timing/lock.h"
#include "timing/modules.h"

/* The key of a slot that can be used again. A search goes on past it, unlike past a key of 0. */
#define FORGOTTEN UINT64_MAX

enum {
    SITES_MAX = TRACE_NAMES_MAX,
    SLOTS = 2 * SITES_MAX
};

static struct site_slot no_site;
struct site_table tare_sites = {.slots = &no_site};
static struct site_slot **used; /* so that `forget` need not touch the whole table */
static _Atomic size_t count;

static bool has_table(void)
{
    static bool has_failed;

    if (tare_sites.last)
        return true;
    struct site_slot *slots =
        table_map(SLOTS * sizeof *slots + SITES_MAX * sizeof(struct site_slot *));
    if (!slots) {
        if (!has_failed)
            tare_log("out of memory; functions and constructs are measured slowly");
        has_failed = true;
        return false;
    }
    used = (struct site_slot **)(slots + SLOTS);
    tare_sites.slots = slots;
    tare_sites.last = SLOTS - 1;
    return true;
}

/* The key's slot, or the free one where it belongs. There is a table. */
static struct site_slot *find(uint64_t key)
{
    struct site_slot *slots = tare_sites.slots, *forgotten = NULL;

    for (size_t i = site_first_slot_in(&tare_sites, key) - slots;; i = (i + 1) % SLOTS) {
        uint64_t found = slots[i].key;
        if (found == key)
            return &slots[i];
        if (!found)
            return forgotten ? forgotten : &slots[i];
        if (found == FORGOTTEN && !forgotten)
            forgotten = &slots[i];
    }
}

struct site_request {
    uint64_t key;
    site_maker *make;
    const void *context;
    struct site site;
};

static struct site keep(uint64_t key, struct site site)
{
    struct site_slot *slot = find(key);

    if (!slot->key && count < SITES_MAX) {
        used[count++] = slot;
        slot->key = FORGOTTEN;
        if (count == SITES_MAX)
            tare_log("there are %d functions and constructs; no later one is measured", SITES_MAX);
    }
    if (slot->key == FORGOTTEN) {
        slot->site = site;
        slot->key = key; /* publishes the site */
    }
    return slot->site;
}

static void add(void *argument)
{
    struct site_request *request = argument;
    uint64_t since = tare_now();
    struct site site = request->make(request->key, request->context);

    process_lock();
    request->site = has_table() ? keep(request->key, site) : site;
    process_unlock();
    tare_stalled_since(since);
}

struct site tare_site_add(uint64_t key, site_maker *make, const void *context)
{
    const struct site_slot *slot = tare_sites.last ? find(key) : &no_site;
    struct site_request request = {.key = key, .make = make, .context = context};

    if (slot->key == key)
        return slot->site;
    if (!tare_is_on_spare_stack() && count < SITES_MAX)
        tare_on_spare_stack(add, &request);
    return request.site;
}

void tare_site_switch_off(uint64_t key)
{
    struct site_slot *slot = tare_sites.last ? find(key) : &no_site;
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
        tare_on_spare_stack(forget_unloaded, NULL);
}
