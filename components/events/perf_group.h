/* A group of one thread's perf events, which one system call reads. It opens them again if the
 * program closes their descriptors.
 *
 * Ownership: it allocates nothing. The group holds its descriptors until perf_group_shorten.
 * Threads: one at a time for each group. A read takes no lock and keeps errno, so it is safe in
 * a signal handler. */
#pragma once

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hot.h"
#include "events/processor.h"
#include "format/counts.h"

enum {
    PERF_REPLY_HEAD_MAX = 3 /* the words before the values; see perf_group_read */
};

struct perf_member {
    struct perf_request request;
    int fd;
    uint64_t id;    /* the kernel's, by which the descriptor is recognised */
    int64_t before; /* what it had counted before it was last opened */
    int64_t value;
};

struct perf_group {
    pid_t thread;
    bool is_of_hardware; /* the kernel may lend its counters to other groups for a while */
    bool has_several;    /* it may have more than one member; must be set for hardware */
    bool is_open;
    size_t count;
    uint64_t time_enabled; /* at the last read */
    uint64_t time_without; /* the part of that in which it had no hardware counter */
    struct perf_member members[PERF_TERMS_MAX];
    uint64_t reply[PERF_REPLY_HEAD_MAX + PERF_TERMS_MAX];
};

/* The caller sets `thread`, `is_of_hardware` and `has_several`, and the rest to zero. Returns the
 * member's index. Equal requests share a member. */
int perf_group_add(struct perf_group *group, struct perf_request request);

/* Takes out the members from this index on. */
void perf_group_shorten(struct perf_group *group, size_t count);

void perf_group_start(struct perf_group *group);

/* For perf_group_read. */
bool perf_group_is_ours(const struct perf_group *group);
unsigned perf_group_reopen(struct perf_group *group);

/* read(2), but no point of cancellation. It is inline for the same reason as pread_from_start in
 * counters/native_event.h. */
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
 * from a file of the program's, so with `may_be_closed` it first asks whose the descriptor is.
 *
 * The kernel's reply has one of three forms:
 *
 *   one software event   value, time enabled
 *   several of them      count, time enabled, values
 *   hardware events      count, time enabled, time running, values
 */
HOT unsigned perf_group_read(struct perf_group *group, bool may_be_closed)
{
    size_t head = 0, words = 2;

    if (group->has_several) {
        head = group->is_of_hardware ? 3 : 2;
        words = head + group->count;
    }
    size_t size = words * sizeof *group->reply;
    if (RARELY(!group->is_open) || (RARELY(may_be_closed) && !perf_group_is_ours(group)) ||
        RARELY(perf_read(group->members->fd, group->reply, size) != (ssize_t)size))
        return perf_group_reopen(group);
    for (size_t i = 0; i < group->count; i++)
        group->members[i].value = group->members[i].before + (int64_t)group->reply[head + i];
    uint64_t enabled = group->reply[1];
    uint64_t without = group->is_of_hardware ? enabled - group->reply[2] : 0;
    bool has_stopped = enabled == group->time_enabled || without != group->time_without;
    group->time_enabled = enabled;
    group->time_without = without;
    return RARELY(has_stopped) ? COUNT_STOPPED : 0;
}
