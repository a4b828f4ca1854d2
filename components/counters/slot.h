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

/* Whether the failure is news. */
bool share_follow_failure(struct share *share, bool failed);

/* Sets `news` if a file has started to fail. */
HOT uint64_t slot_sum(const struct slot *slot, bool *news)
{
    uint64_t sum = 0;

    EACH_SHARE (share, slot) {
        bool failed = share->track->status & TARE_READ_FAILED;
        if (RARELY(failed | share->failing | share->baseless)) {
            *news |= share_follow_failure(share, failed);
            if (share->baseless && !share->track->counter.gauge)
                continue;
        }
        sum += (share->track->value - share->baseline) * share->scale;
    }
    return sum;
}
