#include "counters/set.h"

#include <sys/stat.h>

#include "base/log.h"
#include "counters/lock.h"
#include "counters/mode.h"
#include "counters/sampler.h"
#include "counters/slot.h"

struct counter_set {
    atomic_bool is_busy; /* a read that interrupts or overlaps another leaves the work to that */
    bool is_running;
    bool tolerates_failures;
    bool has_file_per_slot; /* each slot is the value of a file of its own, which pread reads */
    struct read_mode mode;
    ARRAY(struct counter_slot) slots; /* some may be free, but not the last */
    ARRAY(long long) values;          /* by slot */
    struct file_reader own_reader;
    struct file_reader *reader; /* its own, or the sampler's */
    struct native_table *table;
};

/* struct tare_set is never defined: it is a handle for whatever a source keeps. */
static struct counter_set *set_of(const struct tare_set *handle)
{
    return (struct counter_set *)handle;
}

static bool is_sampled(const struct counter_set *set)
{
    return set->mode.way == READ_SAMPLED;
}

struct tare_set *set_create(struct native_table *table)
{
    struct counter_set *set = calloc(1, sizeof *set);

    if (!set)
        return NULL;
    set->table = table;
    set->mode = tare_read_mode();
    set->tolerates_failures = user_tolerates_failures();
    set->own_reader.may_use_netlink = set->mode.way == READ_BATCH;
    set->reader = is_sampled(set) ? &sampler_reader : &set->own_reader;
    return (struct tare_set *)set;
}

void set_tolerate_failures(struct tare_set *handle)
{
    set_of(handle)->tolerates_failures = true;
}

/* `change` is 1 when the slot starts to run, -1 when it stops, and otherwise 0. Failures are
 * forgotten, so that a file that still fails is reported once in each run. */
static void count_running_terms(const struct counter_slot *slot, int change)
{
    for (unsigned i = 0; i < slot->term_count; i++) {
        struct input *input = slot->terms[i].accumulator->input;
        slot->terms[i].was_failing = false;
        input->running_terms += change;
        if (!input->running_terms)
            input_forget_failure(input);
    }
}

static void drop_free_slots_at_end(struct counter_set *set)
{
    while (set->slots.count && !set->slots.items[set->slots.count - 1].term_count)
        set->slots.count--;
}

void set_remove(struct tare_set *handle, int slot)
{
    struct counter_set *set = set_of(handle);
    struct saved_interruptions saved = counters_lock();

    count_running_terms(&set->slots.items[slot], set->is_running ? -1 : 0);
    slot_empty(&set->slots.items[slot], set->reader);
    set->has_file_per_slot = false;
    drop_free_slots_at_end(set);
    counters_unlock(&saved);
    if (is_sampled(set) && !set->slots.count)
        sampler_end_if_unused();
}

void set_destroy(struct tare_set *handle)
{
    struct counter_set *set = set_of(handle);

    if (!set)
        return;
    set_stop(handle);
    while (set->slots.count)
        set_remove(handle, (int)set->slots.count - 1);
    free(set->slots.items);
    free(set->values.items);
    free(set);
}

static int find_free_slot(struct counter_set *set, const struct reason *reason)
{
    size_t slot = 0;

    while (slot < set->slots.count && set->slots.items[slot].term_count)
        slot++;
    if (slot == COUNTER_SET_MAX) {
        GIVE_REASON(reason, "a set holds at most %d events", COUNTER_SET_MAX);
        return -ENOSPC;
    }
    if (ARRAY_EXTEND(&set->values, slot + 1) || ARRAY_EXTEND(&set->slots, slot + 1)) {
        GIVE_REASON(reason, "there is no memory for another event");
        return -ENOMEM;
    }
    return (int)slot;
}

/* To the caller, ENOENT would mean that there is no such event. */
static int errno_of_add(int error)
{
    if (failure_is_no_errno(error))
        return -EBADMSG;
    return error == -ENOENT ? -ENODEV : error;
}

static int add_event(struct counter_set *set, int code, const struct reason *reason)
{
    COUNTERS_LOCKED;
    struct native_event *event = native_table_event(set->table, code);

    if (!event)
        return -ENOENT;
    if (event->mixed_units && !native_event_is_local(event)) {
        GIVE_REASON(
            reason,
            "%s cannot be summed: the ports count it in different units; use all:tx_bytes or "
            "all:rx_bytes",
            event->name);
        return -EINVAL;
    }
    int index = find_free_slot(set, reason);
    if (index < 0)
        return index;
    struct counter_slot *slot = &set->slots.items[index];
    int error = slot_fill(slot, set->reader, set->table, event, set->tolerates_failures, reason);
    if (error) {
        drop_free_slots_at_end(set);
        return errno_of_add(error);
    }
    count_running_terms(slot, set->is_running ? 1 : 0);
    set->has_file_per_slot = false;
    slot->is_status = code_is_status(code);
    set->values.items[index] = 0;
    return index;
}

int set_add(struct tare_set *handle, int code)
{
    return add_event(set_of(handle), code, NULL);
}

int set_check(struct native_table *table, int code, char *reason, size_t size)
{
    struct tare_set *handle = set_create(table);
    int result = -ENOMEM;

    reason[0] = '\0';
    if (handle)
        result = add_event(set_of(handle), code, &(struct reason){reason, size});
    set_destroy(handle);
    if (result >= 0)
        return 0;
    if (!reason[0])
        snprintf(reason, size, "%s", tare_error_text(result));
    return result;
}

static int status_of(const struct counter_set *set, size_t slot)
{
    bool is_late = is_sampled(set) && set->is_running && sampler_is_overdue();

    return (int)slot_status(&set->slots.items[slot]) | (is_late ? TARE_STALE : 0);
}

int set_status(const struct tare_set *handle, int slot)
{
    return status_of(set_of(handle), slot);
}

static int read_in_place_of_sampler(void)
{
    COUNTERS_LOCKED;
    int error = sampler_ensure_thread();

    sampler_read_now();
    return error;
}

/* Brings the accumulators up to date. Only with `fresh` does a sampled set read for itself. */
HOT int read_files(struct counter_set *set, bool fresh)
{
    if (!is_sampled(set)) {
        file_reader_read(&set->own_reader);
        return 0;
    }
    if (fresh || !sampler_is_alive())
        return read_in_place_of_sampler();
    return 0;
}

/* From the accumulators. -EIO if a file has started to fail, and that is not tolerated. */
static int compute_values(struct counter_set *set)
{
    bool has_new_failure = false;

    for (size_t i = 0; i < set->slots.count; i++) {
        long long value = (long long)slot_sum(&set->slots.items[i], &has_new_failure);
        if (set->slots.items[i].is_status)
            value = status_of(set, i);
        __atomic_store_n(&set->values.items[i], value, __ATOMIC_RELAXED);
    }
    return has_new_failure && !set->tolerates_failures ? -EIO : 0;
}

static __attribute__((noinline)) int read_any_set(struct counter_set *set, bool fresh)
{
    int error = read_files(set, fresh);
    int failure = compute_values(set);

    return error ? error : failure;
}

/* After a system call the processor mispredicts each return, and finds little of ours in its
 * caches. So the usual set is read in one straight loop, with no function around the call. */
HOT int read_file_per_slot(struct counter_set *set)
{
    const struct counter_slot *slot = set->slots.items, *end = slot + set->slots.count;
    long long *value = set->values.items;
    bool all_ordinary = true;

    do {
        const struct slot_term *term = slot->terms;
        all_ordinary &= input_read(term->accumulator->input);
        __atomic_store_n(value++, (long long)slot_term_value(term), __ATOMIC_RELAXED);
    } while (++slot < end);
    return RARELY(!all_ordinary) ? compute_values(set) : 0;
}

HOT int read_values(struct counter_set *set, const long long **values, bool fresh)
{
    *values = set->values.items;
    if (RARELY(!set->is_running))
        return 0;
    if (RARELY(atomic_exchange_explicit(&set->is_busy, true, memory_order_acquire)))
        return 0;
    int error =
        RARELY(!set->has_file_per_slot) ? read_any_set(set, fresh) : read_file_per_slot(set);
    atomic_store_explicit(&set->is_busy, false, memory_order_release);
    return error;
}

int set_read_or(struct tare_set *handle, const long long **values, int failure)
{
    int error = read_values(set_of(handle), values, false);

    if (!RARELY(error))
        return 0;
    errno = -error;
    return failure;
}

static int read_keeping_errno(struct counter_set *set, const long long **values, bool fresh)
{
    int saved_errno = errno;
    int error = read_values(set, values, fresh);

    errno = saved_errno;
    return error;
}

int set_read(struct tare_set *handle, const long long **values)
{
    return read_keeping_errno(set_of(handle), values, false);
}

int set_read_fresh(struct tare_set *handle, const long long **values)
{
    return read_keeping_errno(set_of(handle), values, true);
}

int set_reset(struct tare_set *handle)
{
    struct counter_set *set = set_of(handle);
    int saved_errno = errno;

    if (atomic_exchange(&set->is_busy, true))
        return -EBUSY;
    int error = read_files(set, true);
    errno = saved_errno;
    for (size_t i = 0; i < set->slots.count; i++) {
        slot_take_baseline(&set->slots.items[i]);
        set->values.items[i] = 0;
    }
    set->is_busy = false;
    return error;
}

static bool has_file_per_slot(const struct counter_set *set)
{
    for (size_t i = 0; i < set->slots.count; i++)
        if (set->slots.items[i].term_count != 1 || set->slots.items[i].is_status)
            return false;
    return set->slots.count && set->slots.count == set->own_reader.inputs.count &&
           !set->own_reader.batch;
}

static int change_running(struct counter_set *set, bool is_running)
{
    COUNTERS_LOCKED;

    if (set->is_running == is_running)
        return 0;
    if (is_sampled(set) && is_running) {
        int error = sampler_add_set(set->mode.period_ns);
        if (error)
            return error;
    } else if (is_sampled(set)) {
        sampler_remove_set();
    }
    for (size_t i = 0; i < set->slots.count; i++)
        count_running_terms(&set->slots.items[i], is_running ? 1 : -1);
    if (is_running)
        file_reader_plan(set->reader);
    set->is_running = is_running;
    set->has_file_per_slot = has_file_per_slot(set);
    return 0;
}

int set_start(struct tare_set *handle)
{
    struct counter_set *set = set_of(handle);
    int error = change_running(set, true);

    set->is_busy = false; /* a thread may have been cancelled in a read */
    if (error)
        return error;
    return set_reset(handle);
}

void set_stop(struct tare_set *handle)
{
    change_running(set_of(handle), false);
}

const struct slot_term *set_inline_term(const struct tare_set *handle, int slot)
{
    const struct counter_set *set = set_of(handle);

    if (!set->has_file_per_slot)
        return NULL;
    for (size_t i = 0; i < set->own_reader.inputs.count; i++)
        if (!event_file_is_read_inline(set->own_reader.inputs.items[i]->file))
            return NULL;
    return set->slots.items[slot].terms;
}

void set_refresh(struct tare_set *handle)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    read_files(set_of(handle), false);
    pthread_setcancelstate(cancel_state, NULL);
}

unsigned set_take_slot(struct tare_set *handle, int slot, int64_t *value)
{
    struct counter_set *set = set_of(handle);
    bool has_new_failure = false;

    *value = (int64_t)slot_sum(&set->slots.items[slot], &has_new_failure);
    return slot_take_status(&set->slots.items[slot]);
}

void set_count_as_shown(struct tare_set *handle)
{
    COUNTERS_LOCKED;
    const struct counter_set *set = set_of(handle);

    for (size_t i = 0; i < set->slots.count; i++) {
        const struct counter_slot *slot = &set->slots.items[i];
        for (struct slot_term *term = slot->terms; term < slot->terms + slot->term_count; term++)
            term->baseline = term->accumulator->value - term->accumulator->previous;
    }
}

/* Of the inodes without their device, since each network namespace has its own mount of sysfs. */
uint64_t set_files_hash(const struct tare_set *handle, int slot)
{
    const struct counter_slot *hashed = &set_of(handle)->slots.items[slot];
    uint64_t hash = 0;

    for (unsigned i = 0; i < hashed->term_count; i++) {
        struct stat status;
        hash *= 31;
        if (fstat(hashed->terms[i].accumulator->input->file->fd, &status) == 0)
            hash += status.st_ino;
    }
    return hash;
}

uint64_t set_renewal_ns(const struct tare_set *handle, int slot)
{
    COUNTERS_LOCKED;
    const struct counter_set *set = set_of(handle);
    uint64_t ns = slot_renewal_ns(&set->slots.items[slot], set->reader);

    return is_sampled(set) && set->mode.period_ns > ns ? set->mode.period_ns : ns;
}
