#include "adapters/symbols/sites.h"

#include "base/array.h"
#include "base/log.h"
#include "base/signals.h"

struct site sites[1 << SITE_BITS];
static size_t count;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local __attribute__((tls_model("initial-exec"))) bool naming;

static void lock(void)
{
    pthread_mutex_lock(&mutex);
    naming = true;
}

static void unlock(void)
{
    naming = false;
    pthread_mutex_unlock(&mutex);
}

__attribute__((constructor(101))) static void watch_forks(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* The key's site, or the free one where it belongs. */
static struct site *find(uint64_t key)
{
    size_t i = site_home(key);

    for (uint64_t found; (found = sites[i].key) && found != key;)
        i = (i + 1) % COUNT_OF(sites);
    return &sites[i];
}

tare_region_t site_add(uint64_t key, site_namer *name, const void *context)
{
    struct site *site = find(key);

    if (site->key == key)
        return site->region;
    if (naming || count > COUNT_OF(sites) / 2)
        return 0; /* `naming`: the program instruments something that a namer calls */

    uint64_t since = tare_now();
    struct shelter shelter = shelter_enter();
    lock();
    site = find(key);
    if (!site->key) {
        site->region = name(key, context);
        site->key = key; /* publishes the region */
        if (++count > COUNT_OF(sites) / 2)
            tare_log("there are more than %zu functions and constructs; no later one is measured",
                     count - 1);
    }
    unlock();
    shelter_leave(&shelter);
    tare_stalled_since(since);
    return site->region;
}
