/* Reads the files of /proc, without malloc.
 *
 * Ownership: a text lies in one static buffer, and lasts until the next call of any function
 * here. The buffer is static since the first probe may run on a signal handler's small stack.
 * Threads: one at a time. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The start of a file with a NUL after it. Empty if it cannot be read. */
struct proc_text {
    char *bytes;
    size_t length;
};

struct proc_text proc_read(const char *path);
struct proc_text proc_read_of(pid_t pid, const char *name);

/* 0 if it is not known. */
pid_t proc_parent(pid_t pid);

/* No other process of this boot has the same. */
uint64_t proc_id(pid_t pid);

bool tare_process_is_stopped(pid_t pid);
