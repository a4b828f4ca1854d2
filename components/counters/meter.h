/* Reads a group of counters, each file once. A set has a meter of its own, or shares the sampler's.
 * One thread at a time uses a meter. */
#pragma once

#include "base/map.h"
#include "counters/batch.h"
#include "counters/failure.h"
#include "counters/native_event.h"
#include "counters/parse.h"
#include "counters/track.h"

enum {
    NO_LENGTH = INT_MAX
};

/* A file, and the counters in it that this meter follows. */
struct input {
    struct event_file *file;
    struct track *tracks;
    ssize_t length;       /* of the last text, if that was good; otherwise 0 */
    ssize_t plain_length; /* the same, if it was one counter that parse_plain takes; otherwise
                             NO_LENGTH */
    unsigned running;     /* it is read while this is not 0 */
    bool failing;         /* and counted as such in its file */
    bool fetched;         /* a batch has just supplied `reading` */
    uint64_t reading;
    size_t index;
};

/* All zero is an empty meter that reads with pread alone. */
struct meter {
    ARRAY(struct input *) inputs;
    struct batch *batch;
    bool batched, planned;
    struct tare_map by_file;
};

/* Opens one of the event's files if need be, and reads it. If only that read fails, there is still
 * a track, flagged. Nothing is logged. Both need the lock. */
struct track *meter_add(struct meter *meter, struct native_event *event, size_t index,
                        struct failure *failure);
void meter_remove(struct meter *meter, struct track *track);

/* Decides what netlink serves, if that may have changed. Needs the lock. */
void meter_plan(struct meter *meter);

/* A failure that goes on is then logged again. */
void input_forget_failure(struct input *input);

/* These three use no lock, allocation or stdio, and a file that fails may change errno. */
void meter_read(struct meter *meter);
void input_accept_text(struct input *input, struct file_text *read);

/* Returns whether the reading was an ordinary one, of the file's only counter. */
HOT bool input_read(struct input *input)
{
    struct event_file *file = input->file;
    struct track *track = input->tracks;
    struct file_text read;
    uint64_t reading;

    event_file_read(file, &read);
    if (RARELY(read.length != input->plain_length) || RARELY(read.generation != file->generation) ||
        RARELY(!parse_plain(read.text, read.length, &reading)) ||
        RARELY(!track_accept_plain(track, reading, read.generation))) {
        input_accept_text(input, &read);
        return false;
    }
    return true;
}
