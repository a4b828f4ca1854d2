#include "software.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"

static const char *const names[][3] = {
    [PERF_COUNT_SW_CPU_CLOCK] = {"PERF_COUNT_SW_CPU_CLOCK", "CPU-CLOCK"},
    [PERF_COUNT_SW_TASK_CLOCK] = {"PERF_COUNT_SW_TASK_CLOCK", "TASK-CLOCK"},
    [PERF_COUNT_SW_PAGE_FAULTS] = {"PERF_COUNT_SW_PAGE_FAULTS", "PAGE-FAULTS", "FAULTS"},
    [PERF_COUNT_SW_CONTEXT_SWITCHES] = {"PERF_COUNT_SW_CONTEXT_SWITCHES", "CONTEXT-SWITCHES", "CS"},
    [PERF_COUNT_SW_CPU_MIGRATIONS] = {"PERF_COUNT_SW_CPU_MIGRATIONS", "CPU-MIGRATIONS",
                                      "MIGRATIONS"},
    [PERF_COUNT_SW_PAGE_FAULTS_MIN] = {"PERF_COUNT_SW_PAGE_FAULTS_MIN", "MINOR-FAULTS"},
    [PERF_COUNT_SW_PAGE_FAULTS_MAJ] = {"PERF_COUNT_SW_PAGE_FAULTS_MAJ", "MAJOR-FAULTS"}};

bool software_describe(const char *name, struct named_event *event)
{
    const char *bare =
        name + (strncasecmp(name, "perf::", strlen("perf::")) ? 0 : strlen("perf::"));

    for (size_t i = 0; i < COUNT_OF(names) * 3; i++) {
        if (!names[i / 3][i % 3] || strcasecmp(bare, names[i / 3][i % 3]) != 0)
            continue;
        *event = (struct named_event){.code = SOFTWARE_CODES + (int)i / 3};
        snprintf(event->name, sizeof event->name, "%s", name);
        strcpy(event->info.unit, i / 3 <= PERF_COUNT_SW_TASK_CLOCK ? "ns" : "");
        return true;
    }
    return false;
}

/* User mode only, as in PAPI, but for events that happen nowhere else than in the kernel. */
int software_open(const struct named_event *event, pid_t command)
{
    unsigned config = event->code - SOFTWARE_CODES;
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = config,
                                         .inherit = true,
                                         .exclude_kernel =
                                             config != PERF_COUNT_SW_CONTEXT_SWITCHES &&
                                             config != PERF_COUNT_SW_CPU_MIGRATIONS};
    int fd = (int)syscall(SYS_perf_event_open, &attributes, command, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (fd < 0)
        tare_log("%s: %s; see /proc/sys/kernel/perf_event_paranoid", event->name,
                 tare_error_text(errno));
    return fd < 0 ? -EIO : fd;
}

int software_read(int fd, long long *value)
{
    return read(fd, value, sizeof *value) == sizeof *value ? 0 : -EIO;
}
