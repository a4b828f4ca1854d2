/* An input is one open file as one file reader uses it. It has an accumulator for each counter that
 * is wanted from the file, such as two columns of a disk's `stat`. Reading the input feeds them
 * all, opens the file again if need be, and logs when it starts to fail.
 *
 * Ownership: file_reader.c allocates and frees inputs; nothing here allocates.
 * Threads: one at a time for each input. No lock or stdio, so a signal handler may read one. A file
 * that fails may change errno. */
#pragma once

#include "counters/accumulator.h"
#include "counters/native_event.h"
#include "counters/parse.h"

enum {
    NO_LENGTH = INT_MAX /* no read has it */
};

struct input {
    struct event_file *file;
    struct accumulator *accumulators; /* a list */
    ssize_t length;                   /* of the last text, if that was good; otherwise 0 */
    ssize_t plain_length; /* the same, if parse_plain can feed the only accumulator; or NO_LENGTH */
    unsigned running_terms; /* that use it in running sets; without any it is not read */
    bool is_failing;        /* and counted in its file's `failing_inputs` */
    bool is_fetched;        /* netlink has just supplied `fetched_reading`; see batch.h */
    uint64_t fetched_reading;
    size_t index; /* among its reader's inputs */
};

/* Gives the result of a read to the accumulators, and flags those that find no number in it.
 * Returns their error, or 0. It may read the file again, into `read`. Nothing is logged. */
int input_feed(struct input *input, struct file_text *read);

/* As input_feed, and logs a failure that has just begun. It is no point of cancellation. */
void input_accept_text(struct input *input, struct file_text *read);

/* The file has recovered, or its failure is to be logged again if it goes on. */
void input_forget_failure(struct input *input);

/* Returns whether the file has one accumulator, and gave it an ordinary reading. */
HOT bool input_read(struct input *input)
{
    struct event_file *file = input->file;
    struct accumulator *accumulator = input->accumulators;
    struct file_text read;
    uint64_t reading;

    event_file_read(file, &read);
    if (RARELY(read.length != input->plain_length) || RARELY(read.generation != file->generation) ||
        RARELY(!parse_plain(read.text, read.length, &reading)) ||
        RARELY(!accumulator_accept_ordinary(accumulator, reading, read.generation))) {
        input_accept_text(input, &read);
        return false;
    }
    return true;
}
