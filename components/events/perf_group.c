#include "events/perf_group.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/signals.h"
#include "counters/high_descriptor.h"

static bool is_ours(const struct perf_member *member)
{
    uint64_t id = 0;

    return member->fd >= 0 && ioctl(member->fd, PERF_EVENT_IOC_ID, &id) == 0 && id == member->id;
}

bool perf_group_is_ours(const struct perf_group *group)
{
    int saved_errno = errno;
    bool result = is_ours(group->members);

    errno = saved_errno;
    return result;
}

static int open_member(struct perf_group *group, struct perf_member *member)
{
    struct perf_request request = member->request;
    bool leads = member == group->members;

    /* A member that joins a running group may count only from the thread's next sleep. */
    request.attributes.disabled = leads;
    request.attributes.read_format = (group->has_several ? PERF_FORMAT_GROUP : 0) |
                                     PERF_FORMAT_TOTAL_TIME_ENABLED |
                                     (group->is_of_hardware ? PERF_FORMAT_TOTAL_TIME_RUNNING : 0);
    int fd = perf_open(request, group->thread, leads ? -1 : group->members->fd);
    if (fd >= 0)
        fd = high_descriptor_take_only(fd);
    member->fd = fd;
    if (member->fd < 0)
        return member->fd;
    member->before = member->value;
    ioctl(member->fd, PERF_EVENT_IOC_ID, &member->id);
    return 0;
}

static void close_member(struct perf_member *member)
{
    if (is_ours(member))
        close(member->fd);
    high_descriptor_release(member->fd);
    member->fd = -1;
}

int perf_group_add(struct perf_group *group, struct perf_request request)
{
    for (size_t i = 0; i < group->count; i++) {
        const struct perf_request *other = &group->members[i].request;
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it has no padding */
        if (memcmp(&other->attributes, &request.attributes, sizeof request.attributes) == 0 &&
            other->cpu == request.cpu)
            return (int)i;
    }
    if (group->count == PERF_TERMS_MAX)
        return -ENOSPC;
    group->members[group->count] = (struct perf_member){.request = request};
    int error = open_member(group, &group->members[group->count]);
    if (error)
        return error;
    return (int)group->count++;
}

void perf_group_shorten(struct perf_group *group, size_t count)
{
    while (group->count > count)
        close_member(&group->members[--group->count]);
}

void perf_group_start(struct perf_group *group)
{
    group->time_enabled = 0;
    group->time_without = 0;
    group->is_open = false;
    if (group->count)
        group->is_open = ioctl(group->members->fd, PERF_EVENT_IOC_ENABLE, 0) == 0;
}

/* A group that does not open again stays closed, since trying is slow. */
static unsigned reopen(struct perf_group *group)
{
    group->is_open = false;
    for (size_t i = 0; i < group->count; i++)
        close_member(&group->members[i]);
    for (size_t i = 0; i < group->count; i++) {
        int error = open_member(group, &group->members[i]);
        if (error) {
            perf_log_failure("the program has closed the descriptor of a perf event",
                             group->members[i].request, error);
            return TARE_READ_FAILED;
        }
    }
    perf_group_start(group);
    return TARE_STALE;
}

unsigned perf_group_reopen(struct perf_group *group)
{
    if (!group->is_open)
        return TARE_READ_FAILED;
    struct saved_interruptions saved = interruptions_block();
    unsigned status = reopen(group);
    interruptions_restore(&saved);
    return status;
}
