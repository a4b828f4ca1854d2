/* What a traced pair costs beside its peers, and how fast a trace is read. */
#include <stdio.h>

#include "bench/floor.h"

#define PAIRS "10000000"

static double floor_pairs(void *unused)
{
    (void)unused;
    return two_clock_reads(10000000);
}

static double million_events_a_second(void *command)
{
    return 20 / bench_seconds(command);
}

int main(void)
{
    enum {
        FLOOR,
        TARE,
        UFTRACE,
        LTTNG,
        COUNT
    };
    static struct contender writers[] = {
        {.name = "two clock reads (the floor)", .run = floor_pairs},
        {.name = "tare",
         .run = bench_printed,
         .argument = "rm -rf trace; sync; tare record -o trace -- ./with-tare " PAIRS},
        {.name = "uftrace",
         .run = bench_printed,
         .argument =
             "rm -rf uf; sync; uftrace record --no-libcall --no-sched -d uf ./with-uftrace " PAIRS},
        {.name = "LTTng-UST",
         .run = bench_printed,
         .argument = "sync; ./in-lttng ./with-lttng " PAIRS}};
    static struct contender reader = {.name = "tare report",
                                      .run = million_events_a_second,
                                      .argument = "tare report trace >/dev/null"};

    bench_run("One traced pair, of ten million to disk", "ns", writers, COUNT, 9);
    double cost = bench_median(&writers[TARE]);
    bench_at_most("tare / floor", cost / bench_median(&writers[FLOOR]), 1.4);
    bench_at_least("uftrace / tare", bench_median(&writers[UFTRACE]) / cost, 3);
    bench_at_least("LTTng-UST / tare", bench_median(&writers[LTTNG]) / cost, 5);
    bench_at_most("bytes an event", bench_printed("cat trace/*.tare | wc -c") / 2e7, 4.5);
    bench_at_most("pairs lost",
                  1e7 - bench_printed("tare report --csv trace | grep ^pair, | cut -d, -f2"), 0);

    bench_run("Reading that trace", "million events a second", &reader, 1, 9);
    bench_at_least("million events a second", bench_median(&reader), 20);
    double memory = bench_peak_mib(reader.argument);
    bench_at_most("MiB", memory, 64);
    bench_printed("rm -rf uf lttng; tare record -f -o trace -- ./with-tare " PAIRS "0");
    bench_at_most("more MiB on ten times the events", bench_peak_mib(reader.argument) - memory,
                  0.5);
    return bench_status();
}
