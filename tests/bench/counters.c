/* What PAPI_read costs. The argument is the unmodified libpapi, or "slow-driver" in the guest. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "bench/papi_library.h"
#include "counters/native_event.h"
#include "support/bench.h"

static const char *const files[] = {
    "rx_bytes",        "tx_bytes",       "rx_packets",       "tx_packets",
    "rx_errors",       "tx_errors",      "rx_dropped",       "tx_dropped",
    "multicast",       "collisions",     "rx_over_errors",   "rx_crc_errors",
    "rx_frame_errors", "rx_fifo_errors", "rx_missed_errors", "tx_fifo_errors"};
static const char *const fake_files[] = {"counter_002", "counter_003", "counter_004",
                                         "counter_005"};

/* Each round opens its files anew: where the kernel puts a file's buffer changes the cost of a read
 * by a few percent. */
struct reader {
    void *library;
    const char *mode, *group, *const *names;
    int count, reads;
    const char *delay_us;
};

HOT double time_bare_reads(const struct reader *reader, bool inline_call)
{
    volatile unsigned long long value;
    char text[128];
    int fds[16], count = reader->count;

    for (int file = 0; file < count; file++) {
        snprintf(text, sizeof text, "/sys/class/net/lo/statistics/%s", files[file]);
        fds[file] = open(text, O_RDONLY);
        require(fds[file] >= 0 && pread(fds[file], text, 31, 0) > 0, "lo");
    }
    double start = bench_now();
    for (int i = 0; i < reader->reads; i++)
        for (int file = 0; file < count; file++) {
            ssize_t length = inline_call ? pread_from_start(fds[file], text, 31, true)
                                         : pread(fds[file], text, 31, 0);
            text[length > 0 ? length : 0] = '\0';
            value = strtoull(text, NULL, 10);
        }
    double cost = (bench_now() - start) / reader->reads;
    (void)value;
    for (int file = 0; file < count; file++)
        close(fds[file]);
    return cost;
}

static double bare_reads(void *reader)
{
    return time_bare_reads(reader, false);
}

static double inline_reads(void *reader)
{
    return time_bare_reads(reader, true);
}

static double papi_reads(void *argument)
{
    const struct reader *reader = argument;
    int (*read_set)(int, long long *) = PAPI_FUNCTION(reader->library, PAPI_read);
    long long values[16];
    char name[128];
    int set = PAPI_NULL;

    setenv("TARE_READ", reader->mode, 1);
    for (int i = 0; i < reader->count; i++) {
        snprintf(name, sizeof name, "%s:%s", reader->group, reader->names[i]);
        papi_add(reader->library, &set, name);
    }
    int error = PAPI_FUNCTION(reader->library, PAPI_start)(set);
    double start = bench_now();
    for (int i = 0; i < reader->reads; i++)
        error |= read_set(set, values);
    double cost = (bench_now() - start) / reader->reads;
    require(!error && !PAPI_FUNCTION(reader->library, PAPI_stop)(set, values) &&
                !PAPI_FUNCTION(reader->library, PAPI_cleanup_eventset)(set) &&
                !PAPI_FUNCTION(reader->library, PAPI_destroy_eventset)(&set),
            "reading");
    return cost;
}

static void compare(void *ours, void *stock, int count)
{
    enum {
        FLOOR,
        INLINE,
        DIRECT,
        STOCK,
        BATCH,
        SAMPLED,
        COUNT
    };
    const char *adapter = "infiniband:::mlx5_0_1_ext", *lo = "sysfs:::net:lo";
    struct reader readers[] = {{.count = count, .reads = 1600 / count},
                               {.count = count, .reads = 1600 / count},
                               {ours, "direct", adapter, files, count, 1600 / count, NULL},
                               {stock, "direct", adapter, files, count, 160 / count, NULL},
                               {ours, "batch", lo, files, count, 400, NULL},
                               {ours, "sampled", lo, files, count, 20000, NULL}};
    struct contender contenders[] = {{.name = "pread and strtoull (the floor)"},
                                     {.name = "the same without libc's wrapper"},
                                     {.name = "tare, direct, as an adapter's"},
                                     {.name = "PAPI's own component, as an adapter's"},
                                     {.name = "tare, batch, as net:lo"},
                                     {.name = "tare, sampled, as net:lo"}};
    double cost[COUNT];
    char title[128];

    for (int i = 0; i < COUNT; i++) {
        contenders[i].run = papi_reads;
        contenders[i].argument = &readers[i];
    }
    contenders[FLOOR].run = bare_reads;
    contenders[INLINE].run = inline_reads;
    snprintf(title, sizeof title, "One read of %d of lo's real sysfs counters", count);
    bench_run(title, "ns", contenders, COUNT, 401);
    for (int i = 0; i < COUNT; i++)
        cost[i] = bench_median(&contenders[i]);
    puts("  direct over the floor, round by round:");
    bench_excess(&contenders[DIRECT], &contenders[FLOOR]);
    bench_at_most("direct / floor", cost[DIRECT] / cost[FLOOR], 1.05);
    bench_at_least("PAPI's own / direct", cost[STOCK] / cost[DIRECT], 15);
    if (count == 4)
        bench_at_least("an interface: direct / sampled", cost[DIRECT] / cost[SAMPLED], 20);
    if (count == 16)
        bench_at_least("an interface: direct / batch", cost[DIRECT] / cost[BATCH], 4);
}

static double delayed_reads(void *argument)
{
    FILE *parameter = fopen("/sys/module/fakeib/parameters/delay_us", "w");

    require(parameter && fputs(((struct reader *)argument)->delay_us, parameter) >= 0 &&
                !fclose(parameter),
            "setting the delay");
    return papi_reads(argument);
}

static void slow_the_driver(void *ours)
{
    struct reader readers[6];
    static struct contender contenders[] = {
        {.name = "direct"},  {.name = "direct, 200 us a query"},
        {.name = "batch"},   {.name = "batch, 200 us a query"},
        {.name = "sampled"}, {.name = "sampled, 200 us a query"}};

    for (int i = 0; i < 6; i++) {
        readers[i] = (struct reader){.library = ours,
                                     .mode = contenders[i - i % 2].name,
                                     .group = "infiniband:::fake0_1_ext",
                                     .names = fake_files,
                                     .count = 4,
                                     .reads = i < 4 ? 20 : 20000,
                                     .delay_us = i % 2 ? "200" : "0"};
        contenders[i].run = delayed_reads;
        contenders[i].argument = &readers[i];
    }
    bench_run("One read of 4 counters of a fake driver, under an emulator", "ns", contenders, 6,
              31);
    bench_at_most("sampled, slow / quick driver",
                  bench_median(&contenders[5]) / bench_median(&contenders[4]), 1.1);
}

int main(int argc, char **argv)
{
    require(argc == 2 && PAPI_library_init(PAPI_VER_CURRENT) > 0, "starting");
    void *ours = papi_open(NULL);
    if (strcmp(argv[1], "slow-driver") == 0)
        slow_the_driver(ours);
    else
        for (int count = 1; count <= 16; count *= 4)
            compare(ours, papi_open(argv[1]), count);
    return bench_status();
}
