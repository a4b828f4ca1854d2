/* Why a file could not be read, and how users are told. */
#pragma once

#include <stdbool.h>

/* Beside the negative errnos. */
enum {
    FILE_NO_NUMBER = -1000,
    FILE_OUTSIDE_ROOT = -1001,
    FILE_NOT_REGULAR = -1002,
};

struct failure {
    int error;
    char text[41]; /* the start of what the file held */
};

struct failure failure_of(int error, const char *text);

/* Whether the driver has the file and no counter behind it, as on a port with no PMA. */
bool failure_is_unserved(const struct failure *failure);

/* One line with file, cause and remedy. Safe in a signal handler. */
void failure_log(const char *path, struct failure failure);
void failure_log_error(const char *path, int error);
