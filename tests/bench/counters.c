/* What PAPI_read costs. The argument is the unmodified libpapi, or "slow-driver" in the guest. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "bench/papi_library.h"
#include "support/bench.h"

static const char *const files[] = {
    "rx_bytes",        "tx_bytes",       "rx_packets",       "tx_packets",
    "rx_errors",       "tx_errors",      "rx_dropped",       "tx_dropped",
    "multicast",       "collisions",     "rx_over_errors",   "rx_crc_errors",
    "rx_frame_errors", "rx_fifo_errors", "rx_missed_errors", "tx_fifo_errors"};
static const char *const fake_files[] = {"counter_002", "counter_003", "counter_004",
                                         "counter_005"};

struct reader {
    void *library;
    int set, count, reads;
    int fds[16];
    const char *delay_us;
};

static double bare_reads(void *argument)
{
    const struct reader *reader = argument;
    volatile unsigned long long value;
    char text[32];
    double start = bench_now();

    for (int i = 0; i < reader->reads; i++)
        for (int file = 0; file < reader->count; file++) {
            ssize_t length = pread(reader->fds[file], text, sizeof text - 1, 0);
            text[length > 0 ? length : 0] = '\0';
            value = strtoull(text, NULL, 10);
        }
    (void)value;
    return (bench_now() - start) / reader->reads;
}

static double papi_reads(void *argument)
{
    const struct reader *reader = argument;
    int (*read_set)(int, long long *) = PAPI_FUNCTION(reader->library, PAPI_read);
    long long values[16];
    int error = PAPI_FUNCTION(reader->library, PAPI_start)(reader->set);
    double start = bench_now();

    for (int i = 0; i < reader->reads; i++)
        error |= read_set(reader->set, values);
    double cost = (bench_now() - start) / reader->reads;
    require(!error && !PAPI_FUNCTION(reader->library, PAPI_stop)(reader->set, values), "reading");
    return cost;
}

static struct reader reader_of(void *library, const char *mode, const char *group,
                               const char *const *names, int count, int reads)
{
    struct reader reader = {.library = library, .set = PAPI_NULL, .count = count, .reads = reads};
    char name[128];

    setenv("TARE_READ", mode, 1);
    for (int i = 0; i < count; i++) {
        snprintf(name, sizeof name, "%s:%s", group, names[i]);
        papi_add(library, &reader.set, name);
    }
    return reader;
}

static void compare(void *ours, void *stock, int count)
{
    enum {
        FLOOR,
        DIRECT,
        STOCK,
        BATCH,
        SAMPLED,
        COUNT
    };
    const char *adapter = "infiniband:::mlx5_0_1_ext", *lo = "sysfs:::net:lo";
    struct reader readers[] = {{.count = count, .reads = 1600 / count},
                               reader_of(ours, "direct", adapter, files, count, 1600 / count),
                               reader_of(stock, "direct", adapter, files, count, 160 / count),
                               reader_of(ours, "batch", lo, files, count, 400),
                               reader_of(ours, "sampled", lo, files, count, 20000)};
    struct contender contenders[] = {{.name = "pread and strtoull (the floor)"},
                                     {.name = "tare, direct"},
                                     {.name = "PAPI's own component"},
                                     {.name = "tare, batch"},
                                     {.name = "tare, sampled"}};
    double cost[COUNT];
    char text[128];

    for (int i = 0; i < count; i++) {
        snprintf(text, sizeof text, "/sys/class/net/lo/statistics/%s", files[i]);
        require((readers[FLOOR].fds[i] = open(text, O_RDONLY)) >= 0, text);
    }
    for (int i = 0; i < COUNT; i++) {
        contenders[i].run = i == FLOOR ? bare_reads : papi_reads;
        contenders[i].argument = &readers[i];
    }
    snprintf(text, sizeof text, "One read of %d real sysfs counters", count);
    bench_run(text, "ns", contenders, COUNT, 201);
    for (int i = 0; i < COUNT; i++)
        cost[i] = bench_median(&contenders[i]);
    bench_at_most("direct / floor", cost[DIRECT] / cost[FLOOR], 1.10);
    bench_at_least("PAPI's own / direct", cost[STOCK] / cost[DIRECT], 15);
    if (count == 4)
        bench_at_least("direct / sampled", cost[DIRECT] / cost[SAMPLED], 20);
    if (count == 16) {
        bench_at_least("direct / batch", cost[DIRECT] / cost[BATCH], 4);
        bench_at_least("PAPI's own / batch", cost[STOCK] / cost[BATCH], 75);
    }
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
        readers[i] = reader_of(ours, contenders[i - i % 2].name, "infiniband:::fake0_1_ext",
                               fake_files, 4, i < 4 ? 20 : 20000);
        readers[i].delay_us = i % 2 ? "200" : "0";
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
