#include "counters/set.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/hot.h"
#include "base/log.h"
#include "counters/lock.h"
#include "counters/mode.h"
#include "counters/ports.h"
#include "counters/sampler.h"

/* A track as one set sees it. */
struct share {
    struct track *track;
    uint64_t baseline, scale;
    unsigned resets, gaps; /* the track's, at the baseline */
    bool failing;          /* and a read has said so */
    bool baseless;         /* it was failing at the baseline, which waits for it to recover */
};

struct slot {
    struct share *shares;
    unsigned count; /* 0 if the slot is free */
    bool status;
};

struct tare_set {
    struct meter *meter;
    atomic_bool busy; /* a read that interrupts or overlaps another leaves the work to it */
    bool running;
    struct read_mode mode;
    int end; /* past the last slot in use */
    struct catalog *catalog;
    struct meter own_meter;
    long long values[TARE_SET_MAX];
    struct slot slots[TARE_SET_MAX];
};

#define EACH_SHARE(share, slot)                                                                    \
    for (struct share(*(share)) = (slot)->shares; (share) < (slot)->shares + (slot)->count;        \
         (share)++)

static bool is_sampled(const struct tare_set *set)
{
    return set->mode.way == READ_SAMPLED;
}

struct tare_set *set_create(struct catalog *catalog)
{
    struct tare_set *set = calloc(1, sizeof *set);

    if (set) {
        set->catalog = catalog;
        set->mode = read_mode_chosen();
        set->own_meter.batched = set->mode.way == READ_BATCH;
        set->meter = is_sampled(set) ? &sampler_meter : &set->own_meter;
    }
    return set;
}

static void empty(struct tare_set *set, struct slot *slot)
{
    EACH_SHARE (share, slot) {
        share->track->input->running -= set->running;
        meter_remove(set->meter, share->track);
    }
    free(slot->shares);
    *slot = (struct slot){0};
}

void set_remove(struct tare_set *set, int slot)
{
    struct shelter shelter = counters_lock();

    empty(set, &set->slots[slot]);
    while (set->end && !set->slots[set->end - 1].count)
        set->end--;
    counters_unlock(&shelter);
    if (is_sampled(set) && !set->end)
        sampler_retire();
}

void set_destroy(struct tare_set *set)
{
    if (!set)
        return;
    set_stop(set);
    while (set->end)
        set_remove(set, set->end - 1);
    free(set);
}

static void take_baseline(struct share *share)
{
    const struct track *track = share->track;

    share->baseless = track->status & TARE_READ_FAILED;
    share->baseline = track->counter.gauge ? 0 : track->value;
    share->resets = track->resets;
    share->gaps = track->gaps;
}

static int fill(struct tare_set *set, struct slot *slot, const struct event *event)
{
    const char *port = NULL;
    int error = event->terms.items->port ? port_nearest(event, &port) : 0;

    if (!error && !(slot->shares = calloc(event->terms.count, sizeof *slot->shares)))
        file_log_failure(event->terms.items->path, error = -ENOMEM, NULL);
    for (size_t i = 0; !error && i < event->terms.count; i++) {
        const struct term *term = &event->terms.items[i];
        struct share *share = &slot->shares[slot->count];
        if ((port && strcmp(term->port, port) != 0) ||
            (error = meter_add(set->meter, term, &share->track)))
            continue;
        share->scale = term->scale;
        share->track->input->running += set->running;
        take_baseline(share);
        slot->count++;
    }
    if (error)
        empty(set, slot);
    return error;
}

int set_add(struct tare_set *set, int code)
{
    COUNTERS_LOCKED;
    const struct event *event = catalog_event(set->catalog, code);
    int slot = 0;

    if (!event)
        return -ENOENT;
    while (slot < TARE_SET_MAX && set->slots[slot].count)
        slot++;
    if (slot == TARE_SET_MAX) {
        tare_log("a set holds at most %d events", TARE_SET_MAX);
        return -ENOSPC;
    }
    if (event->mixed_units && !event->terms.items->port) {
        tare_log("%s cannot be summed: the ports count it in different units; use all:tx_bytes or "
                 "all:rx_bytes",
                 event->name);
        return -EINVAL;
    }
    int error = fill(set, &set->slots[slot], event);
    if (error)
        return error <= FILE_NO_NUMBER ? -EBADMSG : error == -ENOENT ? -ENODEV : error;
    set->slots[slot].status = code % 2;
    set->values[slot] = 0;
    set->end = slot < set->end ? set->end : slot + 1;
    return slot;
}

int set_status(const struct tare_set *set, int slot)
{
    unsigned status = is_sampled(set) && set->running && sampler_is_overdue() ? TARE_STALE : 0;

    EACH_SHARE (share, &set->slots[slot]) {
        status |= share->track->status;
        status |= share->track->resets != share->resets ? TARE_WAS_RESET : 0;
        status |= share->track->gaps != share->gaps ? TARE_STALE : 0;
    }
    return (int)status;
}

/* Whether the failure is news. */
static bool follow_failure(struct share *share, bool failed)
{
    bool news = failed && !share->failing;

    share->failing = failed;
    if (share->baseless && !failed) {
        take_baseline(share);
        share->resets--; /* flagged, since what rose meanwhile is not known */
    }
    return news;
}

HOT int evaluate(struct tare_set *set)
{
    int error = 0;

    for (int i = 0; i < set->end; i++) {
        const struct slot *slot = &set->slots[i];
        uint64_t sum = 0;
        EACH_SHARE (share, slot) {
            bool failed = share->track->status & TARE_READ_FAILED;
            if (RARELY(failed | share->failing | share->baseless) && follow_failure(share, failed))
                error = -EIO;
            if (!share->baseless || share->track->counter.gauge)
                sum += (share->track->value - share->baseline) * share->scale;
        }
        __atomic_store_n(&set->values[i], slot->status ? set_status(set, i) : (long long)sum,
                         __ATOMIC_RELAXED);
    }
    return error;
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
    meter_read(set->meter);
    errno = saved_errno;
    return 0;
}

HOT int read_values(struct tare_set *set, const long long **values, bool fresh)
{
    *values = set->values;
    if (RARELY(!set->running || atomic_exchange_explicit(&set->busy, true, memory_order_acquire)))
        return 0;
    int error = refresh(set, fresh), failure = evaluate(set);
    atomic_store_explicit(&set->busy, false, memory_order_release);
    return error ? error : failure;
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
    for (int i = 0; i < set->end; i++) {
        EACH_SHARE (share, &set->slots[i])
            take_baseline(share);
        set->values[i] = 0;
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
    for (int i = 0; i < set->end; i++) {
        EACH_SHARE (share, &set->slots[i]) {
            share->track->input->running += running ? 1 : -1;
            /* A file that still fails is news to each run. */
            share->failing = false;
            share->track->failure_logged &= !running;
        }
    }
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
