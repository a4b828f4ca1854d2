#include "counters/set.h"

#include <sys/stat.h>

#include "base/log.h"
#include "counters/lock.h"
#include "counters/mode.h"
#include "counters/sampler.h"
#include "counters/slot.h"

struct tare_set {
    atomic_bool busy; /* a read that interrupts or overlaps another leaves the work to it */
    bool running, hold;
    bool plain; /* each slot is the value of a file of its own, which pread reads */
    struct read_mode mode;
    ARRAY(struct slot) slots; /* the last is in use */
    ARRAY(long long) values;
    struct meter own_meter;
    struct meter *meter;
    struct native_table *table;
};

static bool is_sampled(const struct tare_set *set)
{
    return set->mode.way == READ_SAMPLED;
}

struct tare_set *set_create(struct native_table *table)
{
    struct tare_set *set = calloc(1, sizeof *set);

    if (set) {
        set->table = table;
        set->mode = tare_read_mode();
        set->hold = holding_chosen();
        set->own_meter.batched = set->mode.way == READ_BATCH;
        set->meter = is_sampled(set) ? &sampler_meter : &set->own_meter;
    }
    return set;
}

void set_hold(struct tare_set *set)
{
    set->hold = true;
}

/* A file that still fails is news to each run. */
static void count_running(const struct slot *slot, int change)
{
    EACH_SHARE (share, slot) {
        struct input *input = share->track->input;
        share->failing = false;
        if (!(input->running += change))
            input_forget_failure(input);
    }
}

static void trim(struct tare_set *set)
{
    while (set->slots.count && !set->slots.items[set->slots.count - 1].count)
        set->slots.count--;
}

void set_remove(struct tare_set *set, int slot)
{
    struct saved_interruptions saved = counters_lock();

    count_running(&set->slots.items[slot], -set->running);
    slot_empty(&set->slots.items[slot], set->meter);
    set->plain = false;
    trim(set);
    counters_unlock(&saved);
    if (is_sampled(set) && !set->slots.count)
        sampler_retire();
}

void set_destroy(struct tare_set *set)
{
    if (!set)
        return;
    set_stop(set);
    while (set->slots.count)
        set_remove(set, (int)set->slots.count - 1);
    free(set->slots.items);
    free(set->values.items);
    free(set);
}

static int find_free_slot(struct tare_set *set)
{
    size_t slot = 0;

    while (slot < set->slots.count && set->slots.items[slot].count)
        slot++;
    if (slot == COUNTER_SET_MAX) {
        tare_log("a set holds at most %d events", COUNTER_SET_MAX);
        return -ENOSPC;
    }
    if (ARRAY_EXTEND(&set->values, slot + 1) || ARRAY_EXTEND(&set->slots, slot + 1)) {
        tare_log("there is no memory for another event");
        return -ENOMEM;
    }
    return (int)slot;
}

int set_add(struct tare_set *set, int code)
{
    COUNTERS_LOCKED;
    struct native_event *event = native_table_event(set->table, code);

    if (!event)
        return -ENOENT;
    if (event->mixed_units && !event->link_of) {
        tare_log("%s cannot be summed: the ports count it in different units; use all:tx_bytes or "
                 "all:rx_bytes",
                 event->name);
        return -EINVAL;
    }
    int index = find_free_slot(set);
    if (index < 0)
        return index;
    struct slot *slot = &set->slots.items[index];
    int error = slot_fill(slot, set->meter, set->table, event, set->hold);
    if (error) {
        trim(set);
        return error <= FILE_NO_NUMBER ? -EBADMSG : error == -ENOENT ? -ENODEV : error;
    }
    count_running(slot, set->running);
    set->plain = false;
    slot->status = code % 2;
    set->values.items[index] = 0;
    return index;
}

int set_status(const struct tare_set *set, int slot)
{
    bool late = is_sampled(set) && set->running && sampler_is_overdue();

    return (int)slot_status(&set->slots.items[slot]) | (late ? TARE_STALE : 0);
}

static int read_sampled_now(void)
{
    COUNTERS_LOCKED;
    int error = sampler_revive();

    sampler_read_now();
    return error;
}

static int refresh(struct tare_set *set, bool fresh)
{
    if (is_sampled(set))
        return fresh || !sampler_is_alive() ? read_sampled_now() : 0;
    meter_read(&set->own_meter);
    return 0;
}

static int evaluate(struct tare_set *set)
{
    bool news = false;

    for (size_t i = 0; i < set->slots.count; i++) {
        long long value = (long long)slot_sum(&set->slots.items[i], &news);
        if (set->slots.items[i].status)
            value = set_status(set, (int)i);
        __atomic_store_n(&set->values.items[i], value, __ATOMIC_RELAXED);
    }
    return news && !set->hold ? -EIO : 0;
}

static __attribute__((noinline)) int read_any_set(struct tare_set *set, bool fresh)
{
    int error = refresh(set, fresh), failure = evaluate(set);

    return error ? error : failure;
}

/* After a system call the processor mispredicts each return, and finds little of ours in its
 * caches. So the usual set is read in one straight loop, with no function around the call. */
HOT int read_plain_set(struct tare_set *set)
{
    const struct slot *slot = set->slots.items, *end = slot + set->slots.count;
    long long *value = set->values.items;
    bool ordinary = true;

    do {
        const struct share *share = slot->shares;
        ordinary &= input_read(share->track->input);
        __atomic_store_n(value++, (long long)share_value(share), __ATOMIC_RELAXED);
    } while (++slot < end);
    return RARELY(!ordinary) ? evaluate(set) : 0;
}

HOT int read_values(struct tare_set *set, const long long **values, bool fresh)
{
    *values = set->values.items;
    if (RARELY(!set->running) ||
        RARELY(atomic_exchange_explicit(&set->busy, true, memory_order_acquire)))
        return 0;
    int error = RARELY(!set->plain) ? read_any_set(set, fresh) : read_plain_set(set);
    atomic_store_explicit(&set->busy, false, memory_order_release);
    return error;
}

int set_read_or(struct tare_set *set, const long long **values, int failure)
{
    int error = read_values(set, values, false);

    if (!RARELY(error))
        return 0;
    errno = -error;
    return failure;
}

const struct share *set_inline_share(const struct tare_set *set, int slot)
{
    bool is_inline = set->plain;

    for (size_t i = 0; i < set->own_meter.inputs.count; i++)
        is_inline &= is_read_inline(set->own_meter.inputs.items[i]->file);
    return is_inline ? set->slots.items[slot].shares : NULL;
}

void set_refresh(struct tare_set *set)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    refresh(set, false);
    pthread_setcancelstate(cancel_state, NULL);
}

unsigned set_take_slot(struct tare_set *set, int slot, int64_t *value)
{
    bool news = false;

    *value = (int64_t)slot_sum(&set->slots.items[slot], &news);
    return slot_take_status(&set->slots.items[slot]);
}

void set_count_as_shown(struct tare_set *set)
{
    COUNTERS_LOCKED;

    for (size_t i = 0; i < set->slots.count; i++)
        EACH_SHARE (share, &set->slots.items[i])
            share->baseline = share->track->value - share->track->previous;
}

/* Without the device, since each network namespace mounts the same sysfs as another. */
uint64_t set_files_hash(const struct tare_set *set, int slot)
{
    struct stat status;
    uint64_t hash = 0;

    EACH_SHARE (share, &set->slots.items[slot])
        hash = 31 * hash + (fstat(share->track->input->file->fd, &status) == 0 ? status.st_ino : 0);
    return hash;
}

uint64_t set_renewal_ns(const struct tare_set *set, int slot)
{
    COUNTERS_LOCKED;
    uint64_t ns = slot_renewal_ns(&set->slots.items[slot], set->meter);

    return is_sampled(set) && set->mode.period_ns > ns ? set->mode.period_ns : ns;
}

static int read_keeping_errno(struct tare_set *set, const long long **values, bool fresh)
{
    int saved_errno = errno, error = read_values(set, values, fresh);

    errno = saved_errno;
    return error;
}

int set_read(struct tare_set *set, const long long **values)
{
    return read_keeping_errno(set, values, false);
}

int set_read_fresh(struct tare_set *set, const long long **values)
{
    return read_keeping_errno(set, values, true);
}

int set_reset(struct tare_set *set)
{
    if (atomic_exchange(&set->busy, true))
        return -EBUSY;
    int saved_errno = errno, error = refresh(set, true);
    errno = saved_errno;
    for (size_t i = 0; i < set->slots.count; i++) {
        slot_take_baseline(&set->slots.items[i]);
        set->values.items[i] = 0;
    }
    set->busy = false;
    return error;
}

static bool is_plain(const struct tare_set *set)
{
    for (size_t i = 0; i < set->slots.count; i++)
        if (set->slots.items[i].count != 1 || set->slots.items[i].status)
            return false;
    return set->slots.count && set->slots.count == set->own_meter.inputs.count &&
           !set->own_meter.batch;
}

static int set_running(struct tare_set *set, bool running)
{
    COUNTERS_LOCKED;

    if (set->running == running)
        return 0;
    int error = running && is_sampled(set) ? sampler_join(set->mode.period_ns) : 0;
    if (error)
        return error;
    if (!running && is_sampled(set))
        sampler_leave();
    for (size_t i = 0; i < set->slots.count; i++)
        count_running(&set->slots.items[i], running ? 1 : -1);
    if (running)
        meter_plan(set->meter);
    set->running = running;
    set->plain = is_plain(set);
    return 0;
}

int set_start(struct tare_set *set)
{
    int error = set_running(set, true);

    set->busy = false; /* a thread may have been cancelled in a read */
    return error ? error : set_reset(set);
}

void set_stop(struct tare_set *set)
{
    set_running(set, false);
}
