#include "events/perf.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

int perf_open(struct perf_request request, pid_t task, int leader)
{
    request.attributes.size = sizeof request.attributes;
    int fd = (int)syscall(SYS_perf_event_open, &request.attributes, task, request.cpu, leader,
                          PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : fd;
}

static const char *remedy_for(struct perf_request request, int error)
{
    bool is_software = request.attributes.type == PERF_TYPE_SOFTWARE;

    if (error == -EMFILE || error == -ENFILE)
        return "each thread needs a descriptor for each event: raise `ulimit -n`";
    if (error == -EINVAL || error == -ENOSPC)
        return is_software ? "see its qualifiers, and give all events the same cpu="
                           : "see its qualifiers, or give fewer of the processor's events";
    if (!is_software && (error == -ENOENT || error == -ENODEV || error == -EOPNOTSUPP))
        return "the processor has no such counter, or this virtual machine hides it";
    return request.attributes.exclude_kernel
               ? "/proc/sys/kernel/perf_event_paranoid must be 2 or less"
               : "it counts in the kernel, so /proc/sys/kernel/perf_event_paranoid must be 1 or "
                 "less";
}

void perf_log_failure(const char *name, struct perf_request request, int error)
{
    tare_log("%s: %s; %s", name, tare_error_text(error), remedy_for(request, error));
}
