/* One event in one set: its tracks, each with the set's own baseline. */
#pragma once

#include "base/source.h"
#include "counters/meter.h"
#include "counters/native_table.h"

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
    bool status;    /* it reads as the flags */
};

#define EACH_SHARE(share, slot)                                                                    \
    for (struct share(*(share)) = (slot)->shares; (share) < (slot)->shares + (slot)->count;        \
         (share)++)

/* Opens the event's files and reads them. With `hold`, a file that fails while another set has it
 * open is taken as failing in mid-run. A failure is logged. Both need the lock. */
int slot_fill(struct slot *slot, struct meter *meter, struct native_table *table,
              struct native_event *event, bool hold);
void slot_empty(struct slot *slot, struct meter *meter);

void slot_take_baseline(struct slot *slot);
unsigned slot_status(const struct slot *slot);

/* As slot_status, but a reset or a gap shows only once. */
unsigned slot_take_status(struct slot *slot);

/* How old a reading may be, or 0. Needs the lock. */
uint64_t slot_renewal_ns(const struct slot *slot, const struct meter *meter);

/* Sets `news` if a file has started to fail. */
uint64_t slot_sum(const struct slot *slot, bool *news);

HOT uint64_t share_value(const struct share *share)
{
    return (share->track->value - share->baseline) * share->scale;
}
