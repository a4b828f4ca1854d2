/* Why a counter's file could not be read, and how users are told.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, also from a signal handler. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/log.h"

/* Errors for which there is no errno. They lie below all negative errnos. */
enum {
    FILE_NO_NUMBER = -1000,
    FILE_OUTSIDE_ROOT = -1001,
    FILE_NOT_REGULAR = -1002,
};

static inline bool failure_is_no_errno(int error)
{
    return error <= FILE_NO_NUMBER;
}

struct failure {
    int error;
    char text[41]; /* the start of what the file held */
};

struct failure failure_of(int error, const char *text);

/* Whether the driver has the file and no counter behind it, as on an InfiniBand port with no
 * performance management agent (PMA). */
bool failure_is_unserved(const struct failure *failure);

/* Room for a line that tells the user why an event cannot be read. */
struct reason {
    char *text;
    size_t size;
};

/* Prints such a line into `reason` or, if that is NULL, into the log. */
#define GIVE_REASON(reason, ...)                                                                   \
    do {                                                                                           \
        if (reason)                                                                                \
            snprintf((reason)->text, (reason)->size, __VA_ARGS__);                                 \
        else                                                                                       \
            tare_log(__VA_ARGS__);                                                                 \
    } while (0)

/* One line with file, cause and remedy, as by GIVE_REASON. */
void failure_explain(const struct reason *reason, const char *path, struct failure failure);
void failure_log_error(const char *path, int error);
