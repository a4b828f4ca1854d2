#include "counters/set.h"

#include "base/log.h"
#include "counters/lock.h"
#include "counters/mode.h"
#include "counters/sampler.h"
#include "counters/slot.h"

struct tare_set {
    atomic_bool busy; /* a read that interrupts or overlaps another leaves the work to it */
    bool running, hold;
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
    struct shelter shelter = counters_lock();

    count_running(&set->slots.items[slot], -set->running);
    slot_empty(&set->slots.items[slot], set->meter);
    trim(set);
    counters_unlock(&shelter);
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

HOT int refresh(struct tare_set *set, bool fresh)
{
    if (is_sampled(set))
        return RARELY(fresh || !sampler_is_alive()) ? read_sampled_now() : 0;
    int saved_errno = errno;
    meter_read(&set->own_meter);
    errno = saved_errno;
    return 0;
}

HOT int read_values(struct tare_set *set, const long long **values, bool fresh)
{
    bool news = false;

    *values = set->values.items;
    if (RARELY(!set->running || atomic_exchange_explicit(&set->busy, true, memory_order_acquire)))
        return 0;
    int error = refresh(set, fresh);
    for (size_t i = 0; i < set->slots.count; i++) {
        long long value = (long long)slot_sum(&set->slots.items[i], &news);
        if (RARELY(set->slots.items[i].status))
            value = set_status(set, (int)i);
        __atomic_store_n(&set->values.items[i], value, __ATOMIC_RELAXED);
    }
    atomic_store_explicit(&set->busy, false, memory_order_release);
    return RARELY(news) && !error && !set->hold ? -EIO : error;
}

int set_read_or(struct tare_set *set, const long long **values, int failure)
{
    int error = read_values(set, values, false);

    if (!RARELY(error))
        return 0;
    errno = -error;
    return failure;
}

int set_read(struct tare_set *set, const long long **values)
{
    return read_values(set, values, false);
}

int set_read_fresh(struct tare_set *set, const long long **values)
{
    return read_values(set, values, true);
}

int set_reset(struct tare_set *set)
{
    if (atomic_exchange(&set->busy, true))
        return -EBUSY;
    int error = refresh(set, true);
    for (size_t i = 0; i < set->slots.count; i++) {
        slot_take_baseline(&set->slots.items[i]);
        set->values.items[i] = 0;
    }
    set->busy = false;
    return error;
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
