#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include "adapter.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "extras.h"

enum {
    COMPONENT_BITS = 64
};

/* The source's set that serves one PAPI event set. */
struct papi_set {
    struct tare_set *source_set; /* NULL while this is free for reuse */
    struct papi_set *next;
    bool high_level;  /* it belongs to PAPI's high-level API; other threads read this */
    int papi_codes[]; /* by slot; 0 if it is free */
};

/* PAPI installs one handler for the timer, that of whichever component asks first. So the handler
 * must serve all of ours: this has a bit for the index of each. */
static unsigned long long our_component_bits;

/* Counters' descriptors lie far above the program's. To grow its table that far takes the kernel
 * 10 ms once a process has threads, but only microseconds while it has one. */
__attribute__((constructor)) static void make_room_for_descriptors(void)
{
    int saved_errno = errno;
    int low = open("/", O_PATH | O_CLOEXEC);

    if (low >= 0) {
        int high = fcntl(low, F_DUPFD_CLOEXEC, TARE_FIRST_DESCRIPTOR);
        if (high >= 0)
            close(high);
        close(low);
    }
    errno = saved_errno;
}

static int capacity_of(const struct component *component)
{
    return component->vector->cmp_info.num_mpx_cntrs;
}

static int papi_error(int error)
{
    switch (error < 0 ? -error : 0) {
    case 0:
        return PAPI_OK;
    case ENOENT:
        return PAPI_ENOEVNT;
    case ENOMEM:
        return PAPI_ENOMEM;
    case ENOSPC:
        return PAPI_ECNFLCT;
    case EACCES:
    case EPERM:
        return PAPI_EPERM;
    default:
        errno = -error;
        return PAPI_ESYS;
    }
}

/* PAPI 7.0 does not know this variable; 7.3 does. */
static bool is_switched_off(const char *name)
{
    const char *list = getenv("PAPI_DISABLE_COMPONENTS");

    if (!list)
        return false;
    while (*list) {
        list += strspn(list, ", ");
        size_t length = strcspn(list, ", ");
        if (length == strlen(name) && strncasecmp(list, name, length) == 0)
            return true;
        list += length;
    }
    return false;
}

/* By its soname first, since a process must have only one copy. */
static void *open_library(const char *soname)
{
    char path[sizeof TARE_LIBDIR + 32];
    void *library = dlopen(soname, RTLD_NOW);

    if (library || !*TARE_LIBDIR)
        return library;
    snprintf(path, sizeof path, "%s/%s", TARE_LIBDIR, soname);
    return dlopen(path, RTLD_NOW);
}

static const char *file_of(const void *address)
{
    Dl_info info;

    return dladdr(address, &info) ? info.dli_fname : "?";
}

/* Returns how many events the source lists. A library of any build is accepted if its table has all
 * that we call: the program may depend on these events, and under `tare record` it does not choose
 * its libtare. */
static int load(struct component *component, char *reason, size_t size)
{
    const char *name = component->vector->cmp_info.name;
    char symbol[PAPI_MAX_STR_LEN + 16];

    if (is_switched_off(name)) {
        snprintf(reason, size, "switched off by PAPI_DISABLE_COMPONENTS");
        return -ENODEV;
    }
    void *library =
        open_library(strcmp(name, "timing") == 0 ? "libtare.so.1" : "libtare-counters.so.1");
    snprintf(symbol, sizeof symbol, "tare_%s_source", name);
    component->source = library ? dlsym(library, symbol) : NULL;
    if (component->source && component->source->size >= offsetof(struct tare_source, check))
        return component->source->probe(reason, size);
    if (component->source)
        snprintf(reason, size,
                 "%s is older than the components in %s; use one installation of tare",
                 file_of(component->source), file_of(component));
    else
        snprintf(reason, size, "%s; install tare, or put its lib folder in LD_LIBRARY_PATH",
                 dlerror());
    component->source = NULL;
    return -ENODEV;
}

int adapter_init_component(struct component *component, int index)
{
    PAPI_component_info_t *info = &component->vector->cmp_info;

    adapter_shutdown_component(component); /* the child of a fork has had no shutdown */
    int count = load(component, info->disabled_reason, sizeof info->disabled_reason);
    component->first_listed = -1;
    info->CmpIdx = index;
    info->num_native_events = count > 0 ? count : 0;
    info->disabled = count < 0 ? PAPI_ENOSUPP : PAPI_OK;
    info->initialized = count >= 0;
    if (component->source) {
        snprintf(info->description, sizeof info->description, "%s", component->source->description);
        /* Room for all events, and no more, since PAPI's cost for each set grows with it. */
        info->num_mpx_cntrs = MIN(MAX(count, TARE_SET_MAX), component->source->set_max);
    }
    if (index < COMPONENT_BITS)
        our_component_bits |= 1ULL << index;
    return info->disabled;
}

int adapter_shutdown_component(struct component *component)
{
    while (component->papi_sets) {
        struct papi_set *papi_set = component->papi_sets;
        component->papi_sets = papi_set->next;
        component->source->destroy(papi_set->source_set);
        free(papi_set);
    }
    if (component->source)
        component->source->shutdown();
    return PAPI_OK;
}

/* Callers size their arrays by num_native_events, so it must follow the listing. */
static void recount(struct component *component)
{
    int count = 0;

    for (int code = component->first_listed; code >= 0; code = component->source->next(code))
        count++;
    component->vector->cmp_info.num_native_events = count;
}

int adapter_enumerate(struct component *component, unsigned *code, int modifier)
{
    if (modifier != PAPI_ENUM_FIRST && modifier != PAPI_ENUM_EVENTS)
        return PAPI_ENOEVNT;
    int next = component->source->next(modifier == PAPI_ENUM_FIRST ? -1 : (int)*code);
    if (modifier == PAPI_ENUM_FIRST)
        component->first_listed = next;
    /* At the end too, since an add on the way may have taken a port's events off the list. */
    if (modifier == PAPI_ENUM_FIRST || (next < 0 && component->first_listed >= 0))
        recount(component);
    if (next >= 0)
        *code = next;
    return papi_error(next);
}

int adapter_name_to_code(struct component *component, const char *name, unsigned *code)
{
    int found = component->source->lookup(name);

    if (found == -ENOENT)
        component->source->explain(name);
    if (found >= 0)
        *code = found;
    return papi_error(found);
}

int adapter_code_to_name(struct component *component, unsigned code, char *name, int size)
{
    struct tare_event_info event = {.size = sizeof event};
    int error = component->source->describe((int)code, &event);

    if (error)
        return papi_error(error);
    return snprintf(name, size, "%s", event.name) < size ? PAPI_OK : PAPI_EBUF;
}

int adapter_code_to_info(struct component *component, unsigned code, PAPI_event_info_t *info)
{
    struct tare_event_info event = {.size = sizeof event};
    int error = component->source->describe((int)code, &event);

    if (error)
        return papi_error(error);
    snprintf(info->symbol, sizeof info->symbol, "%s", event.name);
    snprintf(info->long_descr, sizeof info->long_descr, "%s", event.description);
    snprintf(info->short_descr, sizeof info->short_descr, "%.*s", (int)sizeof info->short_descr - 1,
             event.description);
    snprintf(info->units, sizeof info->units, "%s", event.unit);
    info->data_type = PAPI_DATATYPE_INT64;
    info->value_type = event.gauge ? PAPI_VALUETYPE_ABSOLUTE : PAPI_VALUETYPE_RUNNING_SUM;
    info->timescope = event.gauge ? PAPI_TIMESCOPE_POINT : PAPI_TIMESCOPE_SINCE_START;
    return PAPI_OK;
}

/* Entries of the list are reused, and freed only at shutdown, so that it needs no lock: PAPI may
 * hold its own here, and a fork must find none held. */
static struct papi_set *reuse_papi_set(struct component *component, struct tare_set *source_set)
{
    struct papi_set *papi_set = __atomic_load_n(&component->papi_sets, __ATOMIC_ACQUIRE);

    for (; papi_set; papi_set = papi_set->next) {
        struct tare_set *none = NULL;
        if (__atomic_compare_exchange_n(&papi_set->source_set, &none, source_set, false,
                                        __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
            return papi_set;
    }
    return NULL;
}

static struct papi_set *create_papi_set(struct component *component)
{
    struct tare_set *source_set = component->source->create();

    if (!source_set)
        return NULL;
    struct papi_set *papi_set = reuse_papi_set(component, source_set);
    if (papi_set)
        return papi_set;
    papi_set = calloc(1, sizeof *papi_set + capacity_of(component) * sizeof(int));
    if (!papi_set) {
        component->source->destroy(source_set);
        return NULL;
    }
    papi_set->source_set = source_set;
    /* Each failure sets `next` to the list's new head. */
    while (!__atomic_compare_exchange_n(&component->papi_sets, &papi_set->next, papi_set, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return papi_set;
}

static void release_papi_set(struct control_state *control)
{
    struct papi_set *papi_set = control->papi_set;

    control->papi_set = NULL;
    control->component->source->destroy(papi_set->source_set);
    memset(papi_set->papi_codes, 0, capacity_of(control->component) * sizeof(int));
    __atomic_store_n(&papi_set->high_level, false, __ATOMIC_RELAXED);
    __atomic_store_n(&papi_set->source_set, NULL, __ATOMIC_RELEASE);
}

/* When PAPI removes an event it moves the last one into the hole, without its ni_papi_code and
 * without mapping positions anew. So an event keeps its position, and gets its code back here. */
static void drop_removed(const struct component *component, struct papi_set *papi_set,
                         NativeInfo_t *events, int count)
{
    bool kept[capacity_of(component)];

    memset(kept, false, sizeof kept);
    for (NativeInfo_t *event = events; event < events + count; event++) {
        if (event->ni_position >= 0) {
            kept[event->ni_position] = true;
            event->ni_papi_code = papi_set->papi_codes[event->ni_position];
        }
    }
    for (int slot = 0; slot < capacity_of(component); slot++) {
        if (papi_set->papi_codes[slot] && !kept[slot]) {
            component->source->remove(papi_set->source_set, slot);
            papi_set->papi_codes[slot] = 0;
        }
    }
}

/* The high-level API discards all its output at the first error, so its sets tolerate a failing
 * file. It can be recognised only once a thread's sets are running, so all sets that are made after
 * that are taken to be its too. */
static bool has_high_level_set(const struct component *component)
{
    const struct papi_set *papi_set = __atomic_load_n(&component->papi_sets, __ATOMIC_ACQUIRE);

    for (; papi_set; papi_set = papi_set->next)
        if (__atomic_load_n(&papi_set->high_level, __ATOMIC_RELAXED))
            return true;
    return false;
}

static __attribute__((noinline)) void check_for_high_level(struct control_state *control)
{
    control->reads_to_check--;
    if (!_papi_hl_events_running)
        return;
    __atomic_store_n(&control->papi_set->high_level, true, __ATOMIC_RELAXED);
    if (control->component->source->tolerate_failures)
        control->component->source->tolerate_failures(control->papi_set->source_set);
}

/* Each new event's file is opened here, by `add`; see counters/native_event.h. */
int adapter_update_control_state(hwd_control_state_t *state, NativeInfo_t *events, int count,
                                 hwd_context_t *context)
{
    struct control_state *control = state;

    (void)context;
    if (!count) {
        if (control->papi_set)
            release_papi_set(control);
        return PAPI_OK;
    }
    if (!control->papi_set)
        control->papi_set = create_papi_set(control->component);
    if (!control->papi_set)
        return PAPI_ENOMEM;
    const struct tare_source *source = control->component->source;
    if (source->tolerate_failures && has_high_level_set(control->component))
        source->tolerate_failures(control->papi_set->source_set);
    drop_removed(control->component, control->papi_set, events, count);
    for (NativeInfo_t *event = events; event < events + count; event++) {
        if (event->ni_position >= 0)
            continue;
        int slot = source->add(control->papi_set->source_set, event->ni_event);
        if (slot < 0)
            return papi_error(slot);
        event->ni_position = slot;
        control->papi_set->papi_codes[slot] = event->ni_papi_code;
    }
    return PAPI_OK;
}

int adapter_start(hwd_context_t *context, hwd_control_state_t *state)
{
    struct control_state *control = state;

    (void)context;
    control->reads_to_check = 2; /* the high-level API sets its flag after its first read */
    return papi_error(control->component->source->start(control->papi_set->source_set));
}

int adapter_read(hwd_context_t *context, hwd_control_state_t *state, long long **values, int flags)
{
    struct control_state *control = state;

    (void)context;
    (void)flags;
    if (__builtin_expect(control->reads_to_check, 0))
        check_for_high_level(control);
    return control->component->source->read_or(control->papi_set->source_set,
                                               (const long long **)values, PAPI_ESYS);
}

int adapter_reset(hwd_context_t *context, hwd_control_state_t *state)
{
    const struct control_state *control = state;

    (void)context;
    return papi_error(control->component->source->reset(control->papi_set->source_set));
}

int adapter_stop(hwd_context_t *context, hwd_control_state_t *state)
{
    const struct control_state *control = state;

    (void)context;
    control->component->source->stop(control->papi_set->source_set);
    return PAPI_OK;
}

int adapter_accept_thread(hwd_context_t *context)
{
    (void)context;
    return PAPI_OK;
}

/* Tools set these on every set, and none of them changes what a counter means. */
int adapter_accept_option(hwd_context_t *context, int code, _papi_int_option_t *option)
{
    (void)context;
    (void)option;
    return code == PAPI_ATTACH || code == PAPI_CPU_ATTACH ? PAPI_ECMP : PAPI_OK;
}

int adapter_accept_domain(hwd_control_state_t *state, int domain)
{
    (void)state;
    (void)domain;
    return PAPI_OK;
}

void adapter_dispatch_timer(int signal, hwd_siginfo_t *info, void *context)
{
    _papi_hwi_context_t interrupted = {.si = info, .ucontext = context};
    ThreadInfo_t *thread = NULL;
    int saved_errno = errno;

    (void)signal;
    for (int index = 0; index < COMPONENT_BITS; index++)
        if (our_component_bits >> index & 1)
            _papi_hwi_dispatch_overflow_signal(&interrupted, GET_OVERFLOW_ADDRESS(interrupted),
                                               NULL, 0, 0, &thread, index);
    errno = saved_errno;
}
