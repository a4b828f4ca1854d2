/* A pair that reads TARE_REGION_EVENTS, beside the bare reads and PAPI's high-level API. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <tare.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"
#include "papi_library.h"
#include "support/bench.h"

enum {
    PAIRS = 2000,
    FEW = 100, /* PAPI keeps every call until the end */
    ROUNDS = 201,
    EVENTS_MAX = 8
};

static struct bare_event {
    enum {
        FILE_OF_SYSFS,
        PERF,
        CPU_CLOCK
    } kind;
    int fd;
} events[EVENTS_MAX];
static int event_count;
static volatile uint64_t sink;

static struct bare_event open_bare(const char *name)
{
    struct perf_event_attr faults = {.type = PERF_TYPE_SOFTWARE,
                                     .size = sizeof faults,
                                     .config = PERF_COUNT_SW_PAGE_FAULTS,
                                     .exclude_kernel = true};
    char path[128];

    if (strstr(name, "thread_cpu_ns"))
        return (struct bare_event){CPU_CLOCK, 0};
    if (strstr(name, "PAGE-FAULTS"))
        return (struct bare_event){PERF, (int)syscall(SYS_perf_event_open, &faults, 0, -1, -1, 0)};
    snprintf(path, sizeof path, "/sys/class/net/lo/statistics/%s", strrchr(name, ':') + 1);
    return (struct bare_event){FILE_OF_SYSFS, open(path, O_RDONLY)};
}

static inline __attribute__((always_inline)) void read_bare(void)
{
    struct timespec time;
    uint64_t count;
    char text[32];

    for (const struct bare_event *event = events; event < events + event_count; event++) {
        if (event->kind == FILE_OF_SYSFS) {
            ssize_t length = pread(event->fd, text, sizeof text - 1, 0);
            require(length > 0, "pread");
            text[length] = '\0';
            sink = strtoull(text, NULL, 10);
        } else if (event->kind == PERF) {
            require(read(event->fd, &count, sizeof count) == sizeof count, "read");
            sink = count;
        } else {
            clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
            sink = time.tv_nsec;
        }
    }
}

static double bare_pairs(void *with_clock)
{
    double start = bench_now();

    for (int i = 0; i < 2 * PAIRS; i++) {
        read_bare();
        if (with_clock)
            sink = clock_counter();
    }
    return (bench_now() - start) / PAIRS;
}

static double tare_pairs(void *unused)
{
    (void)unused;
    double start = bench_now();
    for (int i = 0; i < PAIRS; i++) {
        TARE_BEGIN("pair");
        TARE_END("pair");
    }
    return (bench_now() - start) / PAIRS;
}

static double papi_pairs(void *library)
{
    int (*begin)(const char *) = PAPI_FUNCTION(library, PAPI_hl_region_begin);
    int (*end)(const char *) = PAPI_FUNCTION(library, PAPI_hl_region_end);
    double start = bench_now();

    for (int i = 0; i < FEW; i++)
        require(begin("pair") == PAPI_OK && end("pair") == PAPI_OK, "PAPI's high-level API");
    return (bench_now() - start) / FEW;
}

int main(int argc, char **argv)
{
    enum {
        FLOOR,
        TIMED,
        TARE,
        PAPI,
        COUNT
    };
    static struct contender contenders[COUNT] = {
        [FLOOR] = {.name = "the bare reads (the floor)", .run = bare_pairs},
        [TIMED] = {.name = "the same and two clock reads", .run = bare_pairs, .argument = events},
        [TARE] = {.name = "tare", .run = tare_pairs},
        [PAPI] = {.name = "PAPI_hl_region_begin/end", .run = papi_pairs}};
    const char *list = getenv("TARE_REGION_EVENTS");
    char title[512], names[256], *rest = names;

    require(argc == 3 && list, "the command line");
    contenders[PAPI].argument = papi_open(argv[1]);
    snprintf(names, sizeof names, "%s", list);
    while (rest && event_count < EVENTS_MAX)
        events[event_count++] = open_bare(strsep(&rest, ","));
    snprintf(title, sizeof title, "One pair with %s, for %s", list, argv[2]);
    bench_run(title, "ns", contenders, COUNT, ROUNDS);
    double cost = bench_median(&contenders[TARE]);
    bench_at_most("tare / floor", cost / bench_median(&contenders[FLOOR]), 1.15);
    bench_at_least("PAPI_hl / tare", bench_median(&contenders[PAPI]) / cost, 1);
    return bench_status();
}
