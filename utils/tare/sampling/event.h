/* What a source of samples tells about the command's processes: a sample, or a change that is
 * needed to place later samples.
 *
 * Ownership: `text` belongs to the source, and lasts until tasks_add returns.
 * Threads: it has only data. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum task_event_type {
    TASK_SAMPLED,
    TASK_MAPPED, /* executable memory */
    TASK_FORKED, /* a thread or a process has been created */
    TASK_EXECUTED,
    TASK_EXITED /* a thread */
};

struct task_event {
    enum task_event_type type;
    uint64_t time; /* on CLOCK_MONOTONIC_RAW */
    pid_t pid, tid;
    pid_t parent;     /* the process that has forked */
    uint64_t address; /* of a sample, or where a mapping starts */
    uint64_t size, offset;
    const char *text; /* a mapping's path or kind, or a program's name */
    uint32_t periods; /* how many sampling periods a sample stands for */
    bool in_kernel;
};
