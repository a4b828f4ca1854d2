/* The counter files that are open. Each has one descriptor, which all sets and threads share. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct file {
    _Atomic int fd;
    _Atomic unsigned generation; /* rises when the path has come to mean a new file */
    _Atomic uint64_t identity;
    atomic_flag reopening;
    unsigned users;
    struct file *next;
    char *real; /* with no links, which could later lead to another device */
    char path[];
};

/* Both need the lock. A failure has been logged. */
int file_acquire(const char *path, struct file **file);
void file_release(struct file *file);

/* After a failed read: opens the file again if its device has come back, or if the program has
 * closed the descriptor. Returns whether another read is worth trying. Safe in a signal handler. */
bool file_reopen(struct file *file);

/* Errors of a file's content. */
enum {
    FILE_NO_NUMBER = -1000,
    FILE_OUTSIDE_ROOT = -1001,
    FILE_NOT_REGULAR = -1002,
};

/* One line with file, cause and remedy. `text` is what the file held, or NULL. */
void file_log_failure(const char *path, int error, const char *text);
