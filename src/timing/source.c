/* The timing source: the table of base/source.h, and its sets of events. events.c has their
 * names. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "base/clock.h"
#include "base/log.h"
#include "timing/events.h"
#include "timing/thread.h"

struct timing_slot {
    struct timing_event event;
    bool used;
    uint8_t status;
    uint32_t searched; /* for timing_event_resolve */
    uint64_t previous; /* the raw reading */
    double rise;
};

struct timing_set {
    struct thread *thread; /* that started it; NULL while it is stopped */
    pthread_t owner;
    clockid_t thread_clock;
    unsigned forks;   /* of the thread, at the latest read */
    int end;          /* past the last slot in use */
    atomic_bool busy; /* in a read, which a signal handler's read must leave alone */
    struct timing_slot slots[TARE_SET_MAX];
    long long values[TARE_SET_MAX];
};

static struct timing_set *timing_set_of(struct tare_set *handle)
{
    return (struct timing_set *)handle;
}

static int probe(char *reason, size_t size)
{
    int count = 0;

    (void)reason;
    (void)size;
    for (int code = timing_event_next(-1); code >= 0; code = timing_event_next(code))
        count++;
    return count;
}

static struct tare_set *create(void)
{
    struct timing_set *set = calloc(1, sizeof *set);

    return (struct tare_set *)set;
}

static void stop(struct tare_set *handle)
{
    struct timing_set *set = timing_set_of(handle);

    thread_release(set->thread);
    set->thread = NULL;
}

static void destroy(struct tare_set *handle)
{
    if (handle)
        stop(handle);
    free(handle);
}

static int add(struct tare_set *handle, int code)
{
    struct timing_set *set = timing_set_of(handle);
    struct timing_event event;
    int slot = 0;

    if (!timing_event_decode(code, &event))
        return -ENOENT;
    while (slot < TARE_SET_MAX && set->slots[slot].used)
        slot++;
    if (slot == TARE_SET_MAX) {
        tare_log("a set holds at most %d events", TARE_SET_MAX);
        return -ENOSPC;
    }
    set->slots[slot] = (struct timing_slot){.event = event, .used = true};
    set->end = MAX(set->end, slot + 1);
    return slot;
}

static void remove_slot(struct tare_set *handle, int slot)
{
    timing_set_of(handle)->slots[slot].used = false;
}

static bool read_clock(clockid_t clock, uint64_t *ns)
{
    struct timespec now;
    int saved_errno = errno;
    bool good = clock_gettime(clock, &now) == 0;

    errno = saved_errno;
    if (good)
        *ns = now.tv_sec * CLOCK_NS_PER_SECOND + now.tv_nsec;
    return good;
}

static uint64_t field_of(const struct totals *totals, enum field field)
{
    switch (field) {
    case FIELD_CALLS:
        return totals->calls;
    case FIELD_TOTAL:
        return totals->total;
    case FIELD_SELF:
        return totals->self;
    case FIELD_MIN:
        return totals->min == UINT64_MAX ? 0 : totals->min;
    default:
        return totals->max;
    }
}

static bool read_raw(const struct timing_set *set, struct timing_slot *slot, uint64_t *raw)
{
    if (slot->event.field == FIELD_WALL)
        return read_clock(CLOCK_MONOTONIC_RAW, raw);
    if (slot->event.field == FIELD_THREAD_CPU)
        return read_clock(set->thread_clock, raw);
    if (slot->event.field == FIELD_PROCESS_CPU)
        return read_clock(CLOCK_PROCESS_CPUTIME_ID, raw);

    slot->event.region = timing_event_resolve(slot->event.region, &slot->searched);
    struct totals totals = thread_totals(set->thread, slot->event.region);
    *raw = field_of(&totals, slot->event.field);
    return true;
}

/* The child of a fork counts from zero, on a new thread. */
static void follow_fork(struct timing_set *set)
{
    set->forks = set->thread->forks;
    pthread_getcpuclockid(set->owner, &set->thread_clock);
    for (struct timing_slot *slot = set->slots; slot < set->slots + set->end; slot++) {
        if (slot->event.field != FIELD_WALL) {
            slot->previous = 0;
            slot->status |= TARE_WAS_RESET;
        }
    }
}

/* Rises are converted as they come, so that a better rate never makes a counter go down. */
static int update(struct timing_set *set, struct timing_slot *slot, double ns_per_tick)
{
    enum field field = slot->event.field;
    double scale = field > FIELD_CALLS && field < FIELD_WALL ? ns_per_tick : 1;
    uint64_t raw = slot->previous;
    int error = 0;

    if (!read_raw(set, slot, &raw) && !(slot->status & TARE_READ_FAILED)) {
        tare_log("timing:::clock:thread_cpu_ns: the thread that started the set has exited; read "
                 "the set before it does");
        slot->status |= TARE_READ_FAILED;
        error = -ESRCH;
    }
    if (field_is_gauge(field))
        slot->rise = (double)raw * scale;
    else if (raw > slot->previous)
        slot->rise += (double)(raw - slot->previous) * scale;
    slot->previous = raw;
    set->values[slot - set->slots] =
        slot->event.status ? slot->status : (long long)(slot->rise + 0.5);
    return error;
}

static int update_all(struct timing_set *set, bool as_baseline)
{
    int error = 0;

    if (!set->thread || atomic_exchange(&set->busy, true))
        return 0;
    if (set->forks != set->thread->forks)
        follow_fork(set);
    double ns_per_tick = tare_clock_ns_per_tick();
    for (struct timing_slot *slot = set->slots; slot < set->slots + set->end; slot++) {
        int slot_error = slot->used ? update(set, slot, ns_per_tick) : 0;
        if (!error)
            error = slot_error;
        if (as_baseline) {
            slot->rise = 0;
            slot->status &= TARE_READ_FAILED;
            set->values[slot - set->slots] = 0;
        }
    }
    set->busy = false;
    return error;
}

static int read_set(struct tare_set *handle, const long long **values)
{
    struct timing_set *set = timing_set_of(handle);

    *values = set->values;
    return update_all(set, false);
}

static int read_or(struct tare_set *handle, const long long **values, int failure)
{
    int error = read_set(handle, values);

    if (!error)
        return 0;
    errno = -error;
    return failure;
}

static int reset(struct tare_set *handle)
{
    return update_all(timing_set_of(handle), true);
}

static int start(struct tare_set *handle)
{
    struct timing_set *set = timing_set_of(handle);

    stop(handle);
    set->thread = thread_retain();
    if (!set->thread)
        return -ENOMEM;
    set->forks = set->thread->forks;
    set->owner = pthread_self();
    pthread_getcpuclockid(set->owner, &set->thread_clock);
    for (int slot = 0; slot < set->end; slot++)
        set->slots[slot].status = 0;
    return reset(handle);
}

void tare_timing_rewind(struct tare_set *handle)
{
    struct timing_set *set = timing_set_of(handle);

    for (int slot = 0; slot < set->end; slot++)
        set->slots[slot].previous = 0;
}

static int status(const struct tare_set *handle, int slot)
{
    return ((const struct timing_set *)handle)->slots[slot].status;
}

/* There is nothing to forget, since regions outlive PAPI. */
static void shutdown(void)
{
}

const struct tare_source tare_timing_source = {
    .size = sizeof(struct tare_source),
    .name = "timing",
    .description = "Time and calls of the program's regions, and clocks",
    .probe = probe,
    .next = timing_event_next,
    .lookup = timing_event_lookup,
    .describe = timing_event_describe,
    .explain = timing_event_explain,
    .create = create,
    .destroy = destroy,
    .add = add,
    .remove = remove_slot,
    .start = start,
    .reset = reset,
    .stop = stop,
    .read = read_set,
    .read_fresh = read_set,
    .status = status,
    .shutdown = shutdown,
    .set_max = TARE_SET_MAX,
    .read_or = read_or,
};
