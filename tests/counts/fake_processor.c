/* Preloaded, it stands for a processor's counters, which this machine may lack: each counts page
 * faults instead. FAKE_LOG gets a line for each event that is opened. */
#include <dlfcn.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As much of it as every kernel and library has. */
static struct perf_event_attr in_place_of(const struct perf_event_attr *asked)
{
    struct perf_event_attr given = {0};
    FILE *log = getenv("FAKE_LOG") ? fopen(getenv("FAKE_LOG"), "ae") : NULL;

    memcpy(&given, asked, PERF_ATTR_SIZE_VER1);
    if (log) {
        fprintf(log, "%u %llx %llx %d %d\n", given.type, given.config, given.config1,
                given.exclude_user, given.exclude_kernel);
        fclose(log);
    }
    given.size = PERF_ATTR_SIZE_VER1;
    given.type = PERF_TYPE_SOFTWARE;
    given.config = PERF_COUNT_SW_PAGE_FAULTS;
    given.config1 = 0;
    return given;
}

long syscall(long number, ...)
{
    long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    struct perf_event_attr given;
    va_list list;
    long words[6];

    va_start(list, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    const struct perf_event_attr *asked = (void *)words[0];
    if (number == SYS_perf_event_open && asked->type != PERF_TYPE_SOFTWARE) {
        given = in_place_of(asked);
        words[0] = (long)&given;
    }
    return real(number, words[0], words[1], words[2], words[3], words[4], words[5]);
}
