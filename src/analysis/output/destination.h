/* A file or folder that appears whole or not at all. Failures are logged. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

struct destination {
    const char *path;
    char *draft; /* what is written meanwhile; NULL for a pipe, a device or a link */
    FILE *file;
};

/* NULL and "-" stand for standard output. */
int destination_open_file(struct destination *destination, const char *path);

/* Refuses a folder that holds anything. */
int destination_open_folder(struct destination *destination, const char *path);

/* Keeps the result if `error` is 0 and every write succeeded. Returns the first error. */
int destination_close(struct destination *destination, int error);

/* Closes a stream, and logs a failure of any write to it. */
int stream_finish(FILE *file, const char *path);

void remove_tree(const char *path);
int cannot_write(const char *path, int error);
