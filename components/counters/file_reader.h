/* A file reader reads a group of counter files, each of them once however many events use it. A set
 * has a reader of its own, or shares the sampler's. set.h shows how the parts fit together.
 *
 * Ownership: it allocates its inputs and their accumulators, and frees each with its last user.
 * Threads: one at a time for each reader. file_reader_read is safe in a signal handler, and the
 * other functions need the lock of lock.h. */
#pragma once

#include "base/map.h"
#include "counters/batch.h"
#include "counters/failure.h"
#include "counters/input.h"

/* All zero is an empty reader that reads with pread alone. */
struct file_reader {
    ARRAY(struct input *) inputs;
    struct netlink_batch *batch; /* or NULL */
    bool may_use_netlink;
    bool is_planned;                /* `batch` was made for the present inputs */
    struct tare_map inputs_by_file; /* struct event_file * -> struct input * */
};

/* Opens the event's file of this index if need be, reads it, and returns the accumulator of its
 * counter. NULL if it does not open. If only the read fails, the accumulator is returned all the
 * same, flagged. Either way `failure` has the cause, and nothing is logged. */
struct accumulator *file_reader_add(struct file_reader *reader, struct native_event *event,
                                    size_t index, struct failure *failure);
void file_reader_remove(struct file_reader *reader, struct accumulator *accumulator);

/* Decides which inputs netlink serves, if that may have changed. */
void file_reader_plan(struct file_reader *reader);

/* Reads the inputs that running sets use. A file that fails may change errno. */
void file_reader_read(struct file_reader *reader);
