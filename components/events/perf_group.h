/* Perf events of one thread that one system call reads. */
#pragma once

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hot.h"
#include "events/processor.h"
#include "format/counts.h"

struct perf_member {
    struct perf_request request;
    int fd;
    uint64_t id;
    int64_t before; /* what it had counted before it was last opened */
    int64_t value;
};

struct perf_group {
    pid_t thread;
    bool is_of_hardware; /* which the kernel may give to others for a while */
    bool has_several;    /* or may come to have; true of hardware */
    bool is_open;
    size_t count;
    uint64_t time_enabled, time_without; /* the second is that without a hardware counter */
    struct perf_member members[PERF_TERMS_MAX];
    uint64_t reply[3 + PERF_TERMS_MAX];
};

/* The caller sets the first three fields, and the rest to zero. Returns the member's index; an
 * equal request has that of the first. */
int perf_group_add(struct perf_group *group, struct perf_request request);

/* Takes out the members from this index on. */
void perf_group_shorten(struct perf_group *group, size_t count);

void perf_group_start(struct perf_group *group);

/* For perf_group_read. */
bool perf_group_is_ours(const struct perf_group *group);
unsigned perf_group_reopen(struct perf_group *group);

/* read(2), which is no point of cancellation here. See pread_from_start for the reason to inline
 * it.
 */
HOT ssize_t perf_read(int fd, void *reply, size_t size)
{
#ifdef __x86_64__
    ssize_t length;

    __asm__ volatile("syscall"
                     : "=a"(length)
                     : "0"(SYS_read), "D"((long)fd), "S"(reply), "d"(size)
                     : "rcx", "r11", "memory");
    return length;
#else
    int saved_errno = errno;
    ssize_t length = syscall(SYS_read, fd, reply, size);

    errno = saved_errno;
    return length;
#endif
}

/* Updates the members' values, and returns flags of counts.h. Unlike a pread, this would take data
 * from a file of the program's, so with `may_be_closed` it first asks whose the descriptor is. */
HOT unsigned perf_group_read(struct perf_group *group, bool may_be_closed)
{
    size_t head = group->has_several ? 2 + group->is_of_hardware : 0;
    size_t size = (group->has_several ? head + group->count : 2) * sizeof *group->reply;

    if (RARELY(!group->is_open) || (RARELY(may_be_closed) && !perf_group_is_ours(group)) ||
        RARELY(perf_read(group->members->fd, group->reply, size) != (ssize_t)size))
        return perf_group_reopen(group);
    for (size_t i = 0; i < group->count; i++)
        group->members[i].value = group->members[i].before + (int64_t)group->reply[head + i];
    uint64_t enabled = group->reply[1],
             without = group->is_of_hardware ? enabled - group->reply[2] : 0;
    bool has_stopped = enabled == group->time_enabled || without != group->time_without;
    group->time_enabled = enabled;
    group->time_without = without;
    return RARELY(has_stopped) ? COUNT_STOPPED : 0;
}
