/* A slot is one event in one set. Its value is the sum of its terms, each an accumulator minus this
 * set's own baseline. Most events have one term; `all:tx_bytes` has one for each port.
 *
 * Ownership: slot_fill allocates the terms and slot_empty frees them. The accumulators belong to
 * the file reader.
 * Threads: one at a time for each slot. What does not need the lock is safe in a signal handler. */
#pragma once

#include "base/source.h"
#include "counters/file_reader.h"
#include "counters/native_table.h"

struct slot_term {
    struct accumulator *accumulator;
    uint64_t baseline, scale;
    unsigned resets, gaps; /* the accumulator's, at the baseline */
    bool was_failing;      /* at the set's last read */
    bool lacks_baseline; /* its file was failing then, so the baseline is taken when it recovers */
};

struct counter_slot {
    struct slot_term *terms;
    unsigned term_count; /* 0 if the slot is free */
    bool is_status;      /* the event is a ":status", whose value is the flags */
};

/* Opens the event's files and reads them. A failure goes to `reason`. With `tolerates_failures`, a
 * file that fails while another set has it open is accepted, as one that has failed in mid-run.
 * Both need the lock, and are in slot_fill.c. */
int slot_fill(struct counter_slot *slot, struct file_reader *reader, struct native_table *table,
              struct native_event *event, bool tolerates_failures, const struct reason *reason);
void slot_empty(struct counter_slot *slot, struct file_reader *reader);

void slot_take_baseline(struct counter_slot *slot);

/* The value as of the reader's last read. Sets `has_new_failure` if a file has started to fail. */
uint64_t slot_sum(const struct counter_slot *slot, bool *has_new_failure);

/* The flags of `enum tare_status`. */
unsigned slot_status(const struct counter_slot *slot);

/* As slot_status, but a reset or a gap shows only once. */
unsigned slot_take_status(struct counter_slot *slot);

/* How old a reading may be, since the device or the kernel renews it only so often; or 0. Needs the
 * lock. */
uint64_t slot_renewal_ns(const struct counter_slot *slot, const struct file_reader *reader);

HOT uint64_t slot_term_value(const struct slot_term *term)
{
    return (term->accumulator->value - term->baseline) * term->scale;
}
