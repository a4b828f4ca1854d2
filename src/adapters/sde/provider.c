/* Offers tare's events to any PAPI that has the sde component, as sde:::tare::SOURCE:EVENT.
 *
 * SDE's delta mode has one baseline for the whole process, so one thread's PAPI_start would change
 * another's reading. The events are instant instead, and each thread keeps its own baseline. */
#include <errno.h>
#include <pthread.h>
#include <sde_lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/event_name.h"
#include "base/map.h"
#include "base/source.h"
#include "timing/adapter.h"

#define PREFIX "sde:::tare::"
#define SEPARATORS ", " /* in a list of events */

struct offered_event {
    const struct tare_source *source;
    /* The program added it before its region first ran, so a set counts from the thread's start. */
    bool awaited;
    /* Not its code, which does not outlive PAPI_shutdown where tare's components are loaded too. */
    char name[];
};

static const struct tare_source *const sources[] = {&tare_infiniband_source, &tare_sysfs_source,
                                                    &tare_timing_source};

/* A copy of libsde, and our handle in it. */
struct sde_copy {
    papi_sde_fptr_struct_t functions;
    papi_handle_t library;
};

static struct sde_copy linked_sde = {
    .functions = {.init = papi_sde_init,
                  .register_counter_cb = papi_sde_register_counter_cb,
                  .describe_counter = papi_sde_describe_counter}};
static pthread_key_t thread_key;

/* By event: the thread's set of that one event, or 0 if it could not be added. */
static _Thread_local struct tare_map sets;

static void on_thread_exit(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < sets.capacity; i++) {
        const struct tare_map_entry *entry = &sets.entries[i];
        if (!entry->used)
            continue;
        const struct offered_event *event = (const struct offered_event *)entry->a;
        event->source->destroy((struct tare_set *)entry->value);
    }
    tare_map_free(&sets);
}

static struct tare_set *open_set(const struct offered_event *event)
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

/* The calling thread's set of this event, which is opened at its first use; or NULL. */
static struct tare_set *set_of(const struct offered_event *event)
{
    uint64_t *set = tare_map_find(&sets, (uintptr_t)event, 0);

    if (set)
        return (struct tare_set *)*set;
    set = tare_map_add(&sets, (uintptr_t)event, 0);
    if (!set)
        return NULL;
    pthread_setspecific(thread_key, &sets);
    *set = (uintptr_t)open_set(event);
    return (struct tare_set *)*set;
}

/* A callback cannot fail, and -1 is what SDE itself gives for an event that is not there. */
static long long read_event(void *argument)
{
    const struct offered_event *event = argument;
    struct tare_set *set = set_of(event);
    const long long *values;

    if (!set)
        return -1;
    event->source->read(set, &values);
    return values[0];
}

/* A NULL `name` is the one that the source lists. `is_late` if the program may already have asked
 * for the event. */
static void offer(const struct sde_copy *sde, const struct tare_source *source, const char *name,
                  int code, bool is_late)
{
    struct tare_event_info info = {.size = sizeof info};
    char full[2 * sizeof info.name];
    char about[sizeof info.description + sizeof info.unit + sizeof " []"];

    if (source->describe(code, &info) != 0)
        return;
    if (!name)
        name = info.name;
    snprintf(full, sizeof full, "%s:%s", source->name, name);
    snprintf(about, sizeof about, "%s [%s]", info.description, info.unit);

    struct offered_event *event = malloc(sizeof *event + strlen(name) + 1);
    if (!event)
        return;
    event->source = source;
    event->awaited = is_late && papi_sde_get_counter_handle(linked_sde.library, full);
    strcpy(event->name, name);
    sde->functions.register_counter_cb(sde->library, full, PAPI_SDE_RO | PAPI_SDE_INSTANT,
                                       PAPI_SDE_long_long, read_event, event);
    sde->functions.describe_counter(sde->library, full, about);
}

/* `item` starts with SOURCE:EVENT, and may go on with the rest of a list. */
static void offer_if_of_source(const struct sde_copy *sde, const struct tare_source *source,
                               const char *item)
{
    char name[TARE_EVENT_NAME_MAX + 1];
    size_t length = strlen(source->name);

    if (strncmp(item, source->name, length) != 0 || item[length] != ':')
        return;
    const char *event = item + length + strspn(item + length, ":");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(event, SEPARATORS "="), event);
    int code = source->lookup(name);
    if (code < 0)
        source->explain(name);
    else
        offer(sde, source, name, code, false);
}

/* SDE never says what a program asks for, so an event that no source lists must be named in
 * advance. `list` may be NULL. */
static void offer_named(const struct sde_copy *sde, const char *list)
{
    if (!list)
        return;
    const char *item = list + strspn(list, SEPARATORS);
    while (*item) {
        if (strncmp(item, PREFIX, strlen(PREFIX)) == 0)
            item += strlen(PREFIX);
        for (size_t i = 0; i < COUNT_OF(sources); i++)
            offer_if_of_source(sde, sources[i], item);
        item += strcspn(item, SEPARATORS);
        item += strspn(item, SEPARATORS);
    }
}

static void offer_region(int code)
{
    offer(&linked_sde, &tare_timing_source, NULL, code, true);
}

static bool offer_all(struct sde_copy *sde)
{
    sde->library = sde->functions.init("tare");
    if (!sde->library)
        return false;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        for (int code = sources[i]->next(-1); code >= 0; code = sources[i]->next(code))
            offer(sde, sources[i], NULL, code, false);
    offer_named(sde, secure_getenv("TARE_SDE_EVENTS"));
    offer_named(sde, secure_getenv("PAPI_EVENTS"));
    return true;
}

/* A constructor, since PAPI looks for libsde only while it initialises. */
__attribute__((constructor)) static void offer_to_linked(void)
{
    int saved_errno = errno;

    if (pthread_key_create(&thread_key, on_thread_exit) == 0 && offer_all(&linked_sde))
        tare_timing_watch(offer_region);
    errno = saved_errno;
}

/* For `papi_native_avail -sde`, which may have a copy of libsde of its own. */
papi_handle_t papi_sde_hook_list_events(papi_sde_fptr_struct_t *functions)
{
    struct sde_copy given = {.functions = *functions};

    if (functions->init == linked_sde.functions.init)
        return linked_sde.library;
    return offer_all(&given) ? given.library : NULL;
}
