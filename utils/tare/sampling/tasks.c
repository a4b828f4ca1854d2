#include "tasks.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"

/* How soon /proc is read again: for an unknown address, and for libraries that were replaced. */
#define UNKNOWN_AGE_NS UINT64_C(20000000)
#define KNOWN_AGE_NS UINT64_C(1000000000)

struct task_process {
    char program[16]; /* as long as the kernel keeps a name */
    uint64_t began;
    uint64_t latest;        /* the time of its latest sample */
    uint64_t mappings_time; /* when /proc was last read */
    uint32_t threads;
    mappings mappings;
    struct sample_file *file;
    bool has_tried_file;
};

static struct task_process *find(const struct tasks *tasks, pid_t pid)
{
    const uint64_t *process = tare_map_find(&tasks->processes, pid, 0);

    return process ? (struct task_process *)*process : NULL;
}

static void release(struct task_process *process, uint64_t time)
{
    if (process->file)
        sample_file_close(process->file, MAX(time, process->latest));
    free(process->mappings.items);
    free(process);
}

/* It replaces an earlier process with the same pid, as after an exec. */
static struct task_process *begin(struct tasks *tasks, const struct task_event *event,
                                  const char *program)
{
    struct task_process *before = find(tasks, event->pid), *process = NEW(struct task_process, 1);

    *process = (struct task_process){.began = event->time, .threads = 1};
    snprintf(process->program, sizeof process->program, "%s", program);
    if (before)
        release(before, event->time);
    *map_at(&tasks->processes, event->pid, 0) = (uintptr_t)process;
    return process;
}

/* The event that began a process may have been lost. */
static struct task_process *find_or_begin(struct tasks *tasks, const struct task_event *event)
{
    struct task_process *process = find(tasks, event->pid);

    return process ? process : begin(tasks, event, "");
}

static void add_fork(struct tasks *tasks, const struct task_event *event)
{
    struct task_process *parent = find(tasks, event->parent);

    if (!parent) {
        begin(tasks, event, "");
    } else if (event->parent == event->pid) {
        parent->threads++;
    } else {
        struct task_process *child = begin(tasks, event, parent->program);
        child->mappings = mappings_copy(&parent->mappings);
    }
}

static void add_exit(struct tasks *tasks, const struct task_event *event)
{
    struct task_process *process = find(tasks, event->pid);

    if (!process)
        return;
    if (process->file)
        sample_file_end_thread(process->file, event->tid);
    if (tasks->reads_proc)
        return;
    assert(process->threads > 0);
    process->threads--;
    if (process->threads > 0)
        return;
    release(process, event->time);
    tare_map_remove(&tasks->processes, event->pid, 0);
}

static void refresh_mappings(struct task_process *process, const struct task_event *sample)
{
    bool is_known = mappings_find(&process->mappings, sample->address).file;

    if (sample->time < process->mappings_time + (is_known ? KNOWN_AGE_NS : UNKNOWN_AGE_NS))
        return;
    mappings_read(&process->mappings, sample->pid);
    process->mappings_time = sample->time;
}

static void add_sample(struct tasks *tasks, struct task_process *process,
                       const struct task_event *sample)
{
    if (!process->has_tried_file)
        process->file =
            sample_file_open(&tasks->output, sample->pid, process->program, process->began);
    process->has_tried_file = true;
    process->latest = sample->time;
    if (tasks->reads_proc)
        refresh_mappings(process, sample);
    if (process->file)
        sample_file_add(process->file, sample, mappings_find(&process->mappings, sample->address));
    else
        tasks->output.lost += sample->periods;
}

void tasks_add(struct tasks *tasks, const struct task_event *event)
{
    switch (event->type) {
    case TASK_FORKED:
        add_fork(tasks, event);
        break;
    case TASK_EXECUTED:
        begin(tasks, event, event->text);
        break;
    case TASK_EXITED:
        add_exit(tasks, event);
        break;
    case TASK_MAPPED:
        mappings_add(&find_or_begin(tasks, event)->mappings, event);
        break;
    case TASK_SAMPLED:
        add_sample(tasks, find_or_begin(tasks, event), event);
    }
}

void tasks_sweep(struct tasks *tasks)
{
    ARRAY(pid_t) gone = {0};

    for (size_t i = 0; i < tasks->processes.capacity; i++) {
        const struct tare_map_entry *entry = &tasks->processes.entries[i];
        if (entry->used && kill((pid_t)entry->a, 0) != 0 && errno == ESRCH)
            *PUSH(&gone) = (pid_t)entry->a;
    }
    EACH (pid, &gone) {
        struct task_process *process = find(tasks, *pid);
        assert(process);
        release(process, process->latest);
        tare_map_remove(&tasks->processes, *pid, 0);
    }
    free(gone.items);
}

void tasks_close(struct tasks *tasks)
{
    for (size_t i = 0; i < tasks->processes.capacity; i++)
        if (tasks->processes.entries[i].used)
            release((struct task_process *)tasks->processes.entries[i].value,
                    clock_ns(CLOCK_MONOTONIC_RAW));
    tare_map_free(&tasks->processes);
    mappings_forget_files();
}
