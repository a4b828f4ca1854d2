/* A file or folder that appears whole or not at all. It is written under another name, as a
 * draft, and renamed when it is complete. Failures are logged.
 *
 * Ownership: after an open that has succeeded, destination_close is due. `path` must last until
 * then.
 * Threads: one at a time. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct destination {
    const char *path;
    char *draft; /* its path; NULL for standard output, a pipe, a device or a link */
    FILE *file;  /* NULL for a folder */
};

/* NULL and "-" stand for standard output. */
int destination_open_file(struct destination *destination, const char *path);

/* Refuses a folder that holds anything. */
int destination_open_folder(struct destination *destination, const char *path);

/* Keeps the result if `error` is 0 and every write succeeded. Returns the first error. */
int destination_close(struct destination *destination, int error);

/* Closes a stream, and logs a failure of any write to it. */
int stream_finish(FILE *file, const char *path);

/* With all that is in it. It follows no links, and tells of no failure. */
void remove_tree(const char *path);

/* Logs an errno of either sign, and returns it as a negative one. */
int cannot_write(const char *path, int error);
