/* Offers tare's events to any PAPI that has the sde component, as sde:::tare::SOURCE:EVENT.
 *
 * SDE's delta mode has one baseline for the whole process, so one thread's PAPI_start would change
 * another's reading. The events are instant instead, and each thread keeps its own baseline. */
#include <errno.h>
#include <pthread.h>
#include <sde_lib.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/event_name.h"
#include "base/map.h"
#include "base/source.h"
#include "timing/adapter.h"

#define PREFIX "sde:::tare::"

struct event {
    const struct tare_source *source;
    bool awaited; /* a program added it before its region had run, so all calls count */
    char name[];  /* codes do not outlive PAPI_shutdown where tare's components are loaded too */
};

static const struct tare_source *const sources[] = {&tare_infiniband_source, &tare_sysfs_source,
                                                    &tare_timing_source};

/* A copy of libsde, and our handle in it. */
struct registry {
    papi_sde_fptr_struct_t functions;
    papi_handle_t library;
};

static struct registry linked = {.functions = {.init = papi_sde_init,
                                               .register_counter_cb = papi_sde_register_counter_cb,
                                               .describe_counter = papi_sde_describe_counter}};
static pthread_key_t thread_key;

/* By event: the thread's set of that one event, or 0 if it could not be added. */
static _Thread_local struct tare_map sets;

static void on_thread_exit(void *unused)
{
    (void)unused;
    for (const struct tare_map_entry *entry = sets.entries; entry < sets.entries + sets.capacity;
         entry++)
        if (entry->used)
            ((const struct event *)entry->a)->source->destroy((struct tare_set *)entry->value);
    tare_map_free(&sets);
}

static struct tare_set *open_set(const struct event *event)
{
    const struct tare_source *source = event->source;
    int code = source->lookup(event->name);
    struct tare_set *set = code >= 0 ? source->create() : NULL;

    if (code == -ENOENT)
        source->explain(event->name);
    if (!set || source->add(set, code) < 0 || source->start(set) < 0) {
        source->destroy(set);
        return NULL;
    }
    if (event->awaited)
        tare_timing_rewind(set);
    return set;
}

/* A callback cannot fail, and -1 is what SDE itself gives for an event that is not there. */
static long long read_event(void *argument)
{
    const struct event *event = argument;
    const long long *values;
    uint64_t *set = tare_map_find(&sets, (uintptr_t)event, 0);

    if (!set && (set = tare_map_add(&sets, (uintptr_t)event, 0))) {
        pthread_setspecific(thread_key, &sets);
        *set = (uintptr_t)open_set(event);
    }
    if (!set || !*set)
        return -1;
    event->source->read((struct tare_set *)*set, &values);
    return values[0];
}

static void offer(const struct registry *registry, const struct tare_source *source,
                  const char *name, int code, bool late)
{
    struct tare_event_info info = {.size = sizeof info};
    char full[2 * sizeof info.name], about[sizeof info.description + sizeof info.unit + 8];

    if (source->describe(code, &info) != 0)
        return;
    name = name ? name : info.name;
    snprintf(full, sizeof full, "%s:%s", source->name, name);
    snprintf(about, sizeof about, "%s [%s]", info.description, info.unit);

    struct event *event = malloc(sizeof *event + strlen(name) + 1);
    if (!event)
        return;
    *event = (struct event){source, late && papi_sde_get_counter_handle(linked.library, full)};
    strcpy(event->name, name);
    registry->functions.register_counter_cb(registry->library, full, PAPI_SDE_RO | PAPI_SDE_INSTANT,
                                            PAPI_SDE_long_long, read_event, event);
    registry->functions.describe_counter(registry->library, full, about);
}

/* SDE never says what a program asks for, so events that are not listed must be named in advance.
 */
static void offer_named(const struct registry *registry, const char *list)
{
    char name[TARE_EVENT_NAME_MAX + 1];

    for (; list && *(list += strspn(list, ", ")); list += strcspn(list, ", ")) {
        list += strncmp(list, PREFIX, strlen(PREFIX)) ? 0 : strlen(PREFIX);
        for (size_t i = 0; i < COUNT_OF(sources); i++) {
            size_t length = strlen(sources[i]->name);
            if (strncmp(list, sources[i]->name, length) != 0 || list[length] != ':')
                continue;
            const char *rest = list + length + strspn(list + length, ":");
            snprintf(name, sizeof name, "%.*s", (int)strcspn(rest, ", ="), rest);
            int code = sources[i]->lookup(name);
            if (code < 0)
                sources[i]->explain(name);
            else
                offer(registry, sources[i], name, code, false);
        }
    }
}

static void offer_region(int code)
{
    offer(&linked, &tare_timing_source, NULL, code, true);
}

static bool offer_all(struct registry *registry)
{
    if (!(registry->library = registry->functions.init("tare")))
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        for (int code = -1; (code = sources[i]->next(code)) >= 0;)
            offer(registry, sources[i], NULL, code, false);
    offer_named(registry, secure_getenv("TARE_SDE_EVENTS"));
    offer_named(registry, secure_getenv("PAPI_EVENTS"));
    return true;
}

/* A constructor, since PAPI looks for libsde only while it initialises. */
__attribute__((constructor)) static void offer_to_linked(void)
{
    int saved_errno = errno;

    if (pthread_key_create(&thread_key, on_thread_exit) == 0 && offer_all(&linked))
        tare_timing_watch(offer_region);
    errno = saved_errno;
}

/* For `papi_native_avail -sde`, which may have a copy of libsde of its own. */
papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *functions)
{
    struct registry given = {.functions = *functions};

    if (functions->init == linked.functions.init)
        return linked.library;
    return offer_all(&given) ? given.library : NULL;
}
