/* Follows the command's processes and threads, which Linux calls tasks. Each process's samples
 * go to a file of its own, which is made at its first sample.
 *
 * Ownership: tasks_close closes the files and frees all but the paths in `output`.
 * Threads: one thread at a time. */
#pragma once

#include "sample_file.h"

/* The caller sets `output` and `reads_proc`, and the rest to zero. */
struct tasks {
    struct sample_output output;
    bool reads_proc;           /* the source tells neither of mappings nor of a process's end */
    struct tare_map processes; /* pid -> struct task_process * */
};

/* In the order of their times. */
void tasks_add(struct tasks *tasks, const struct task_event *event);

/* With `reads_proc`: closes the files of processes that are gone. */
void tasks_sweep(struct tasks *tasks);

void tasks_close(struct tasks *tasks);
