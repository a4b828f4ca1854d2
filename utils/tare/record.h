/* The options and the entry of `tare record`, for `tare calibrate`, which runs it as a part of
 * its own work.
 *
 * Ownership: it frees what it allocates.
 * Threads: tare's main thread only. */
#pragma once

#include "command.h"

#define RECORD_LETTERS "+o:e:I:fh"

/* Their codes lie below OPTION_AFTER_RECORD. */
extern const struct option record_options[];

enum {
    OPTION_AFTER_RECORD = OPTION_OWN + 64
};

/* Runs `tare record`, and returns its exit status. It changes the environment and the signals, and
 * ends the process if a signal has ended the command. A scratch trace gets no advice and is not
 * packed. `command_ns` is from the command's start to its end, and 0 if it has not run. */
int record_timed(int argc, char **argv, bool is_scratch, uint64_t *command_ns);
