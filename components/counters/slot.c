#include "counters/slot.h"

#include <sys/param.h>
#include <time.h>

#include "base/log.h"
#include "base/number.h"
#include "counters/ports.h"

static void take_baseline(struct share *share)
{
    const struct track *track = share->track;

    share->baseless = track->status & TARE_READ_FAILED;
    share->baseline = track->counter.gauge ? 0 : track->value;
    share->resets = track->resets;
    share->gaps = track->gaps;
}

void slot_take_baseline(struct slot *slot)
{
    EACH_SHARE (share, slot)
        take_baseline(share);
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

uint64_t slot_sum(const struct slot *slot, bool *news)
{
    uint64_t sum = 0;

    EACH_SHARE (share, slot) {
        bool failed = share->track->status & TARE_READ_FAILED;
        if (RARELY(failed | share->failing | share->baseless)) {
            *news |= follow_failure(share, failed);
            if (share->baseless && !share->track->counter.gauge)
                continue;
        }
        sum += share_value(share);
    }
    return sum;
}

unsigned slot_status(const struct slot *slot)
{
    unsigned status = 0;

    EACH_SHARE (share, slot) {
        status |= share->track->status;
        status |= share->track->resets != share->resets ? TARE_WAS_RESET : 0;
        status |= share->track->gaps != share->gaps ? TARE_STALE : 0;
    }
    return status;
}

unsigned slot_take_status(struct slot *slot)
{
    unsigned status = 0;

    EACH_SHARE (share, slot) {
        unsigned resets = share->track->resets, gaps = share->track->gaps;
        status |= share->track->status | (resets != share->resets ? TARE_WAS_RESET : 0) |
                  (gaps != share->gaps ? TARE_STALE : 0);
        share->resets = resets;
        share->gaps = gaps;
    }
    return status;
}

/* The kernel counts it in whole ticks of its timer, and even 0 lasts until the next. */
static uint64_t lifespan_ns(const char *path)
{
    struct path file = path_of("%.*slifespan", (int)(basename(path) - path), path);
    struct line text = walk_line(&(struct walk){0}, file.text);
    struct timespec tick = {0};
    uint64_t ms = 10;

    tare_parse_count(text.text, &ms);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return MAX(ms * 1000000, (uint64_t)tick.tv_nsec);
}

uint64_t slot_renewal_ns(const struct slot *slot, const struct meter *meter)
{
    uint64_t longest = 0;

    EACH_SHARE (share, slot) {
        const struct track *track = share->track;
        uint64_t ns = track->counter.has_lifespan && !batch_serves(meter->batch, track->input)
                          ? lifespan_ns(track->input->file->real)
                          : track->counter.renewal_ms * UINT64_C(1000000);
        longest = MAX(longest, ns);
    }
    return longest;
}

static void drop_shares(struct slot *slot, struct meter *meter)
{
    EACH_SHARE (share, slot)
        meter_remove(meter, share->track);
    slot->count = 0;
}

void slot_empty(struct slot *slot, struct meter *meter)
{
    drop_shares(slot, meter);
    free(slot->shares);
    *slot = (struct slot){0};
}

struct filling {
    struct slot *slot;
    struct meter *meter;
    struct native_event *event;
    bool hold;
    struct failure *failures; /* by file */
};

static bool add_share(const struct filling *filling, size_t index)
{
    struct event_file *file = &filling->event->files.items[index];
    struct failure *failure = &filling->failures[index];
    struct track *track = meter_add(filling->meter, filling->event, index, failure);

    if (track && failure->error && filling->hold && track->input->file->users > 1) {
        *failure = (struct failure){0};
        if (!track->primed && track->counter.gauge)
            track->value = file->when_added;
    }
    if (track && failure->error)
        meter_remove(filling->meter, track);
    if (!track || failure->error)
        return false;
    file->when_added = track->value;
    filling->slot->shares[filling->slot->count++] =
        (struct share){.track = track, .scale = file->term.scale};
    return true;
}

/* Whether `all` and `local` go on without the file's port. */
static bool may_omit(const struct filling *filling, size_t index)
{
    return filling->event->files.items[index].term.port &&
           failure_is_unserved(&filling->failures[index]);
}

static int refuse(const struct filling *filling, size_t index)
{
    failure_log(filling->event->files.items[index].term.path, filling->failures[index]);
    return filling->failures[index].error;
}

static int add_all(const struct filling *filling)
{
    for (size_t i = 0; i < filling->event->files.count; i++)
        if (!add_share(filling, i) && !may_omit(filling, i))
            return refuse(filling, i);
    return filling->slot->count ? 0 : refuse(filling, 0);
}

/* Returns the index of a file that failed, or -1. */
static ssize_t add_port(const struct filling *filling, const char *port)
{
    for (size_t i = 0; i < filling->event->files.count; i++) {
        if (strcmp(filling->event->files.items[i].term.port, port) == 0 && !add_share(filling, i)) {
            drop_shares(filling->slot, filling->meter);
            return (ssize_t)i;
        }
    }
    return -1;
}

static int add_nearest(const struct filling *filling)
{
    for (ssize_t failed = -1;;) {
        const char *port;
        int error = port_nearest(filling->event, filling->failures, &port);
        if (error == -ENETDOWN && failed >= 0)
            return refuse(filling, failed);
        if (error)
            return port_explain(filling->event, error);
        struct event_file *files = filling->event->files.items;
        for (size_t i = 0; i < filling->event->files.count; i++)
            files[i].passed_over = strcmp(files[i].term.port, port) != 0;
        if ((failed = add_port(filling, port)) < 0)
            return 0;
        if (!may_omit(filling, failed))
            return refuse(filling, failed);
    }
}

static void tell_omissions(const struct filling *filling, struct native_table *table)
{
    for (size_t i = 0; i < filling->event->files.count; i++) {
        struct event_file *file = &filling->event->files.items[i];
        const struct failure *failure = &filling->failures[i];
        if (!failure->error)
            continue;
        if (!file->omission_logged)
            tare_log("%s leaves out a port that has no such counter: %s gives \"%s\"",
                     filling->event->name, file->term.path,
                     failure->text[0] ? failure->text : tare_error_text(failure->error));
        file->omission_logged = true;
        native_table_unlist_folder(table, file->term.path);
    }
}

int slot_fill(struct slot *slot, struct meter *meter, struct native_table *table,
              struct native_event *event, bool hold)
{
    struct filling filling = {slot, meter, event, hold,
                              calloc(event->files.count, sizeof *filling.failures)};
    int error = -ENOMEM;

    slot->count = 0;
    slot->shares = calloc(event->files.count, sizeof *slot->shares);
    if (slot->shares && filling.failures)
        error = event->link_of ? add_nearest(&filling) : add_all(&filling);
    else
        failure_log_error(event->files.items->term.path, error);
    if (error) {
        slot_empty(slot, meter);
    } else {
        tell_omissions(&filling, table);
        slot_take_baseline(slot);
    }
    free(filling.failures);
    return error;
}
