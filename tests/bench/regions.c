/* What a pair of probes costs, through the installed shared library. */
#include <math.h>
#include <papi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <tare.h>
#include <unistd.h>

#include "bench/floor.h"
#include "support/bench.h"

enum {
    PAIRS = 100000,
    ROUNDS = 101,
    REGIONS = 10000,
};

static double pairs(void *unused)
{
    (void)unused;
    double start = bench_now();
    for (int i = 0; i < PAIRS; i++) {
        TARE_BEGIN("pair");
        TARE_END("pair");
    }
    return (bench_now() - start) / PAIRS;
}

static double floor_pairs(void *unused)
{
    (void)unused;
    return two_clock_reads(PAIRS);
}

static double deep_pairs(void *unused)
{
    for (int depth = 0; depth < 1000; depth++)
        TARE_BEGIN("outer");
    double cost = pairs(unused);
    for (int depth = 0; depth < 1000; depth++)
        TARE_END("outer");
    return cost;
}

static double hot_among_many(void *handles)
{
    const tare_region_t *all = handles;
    const tare_region_t hot[] = {all[7], all[3001], all[6500], all[REGIONS - 1]};
    double start = bench_now();

    for (unsigned i = 0; i < PAIRS; i++) {
        tare_begin(hot[i % 4]);
        tare_end(hot[i % 4]);
    }
    return (bench_now() - start) / PAIRS;
}

static double paused_pairs(void *unused)
{
    tare_pause();
    double cost = pairs(unused);
    tare_resume();
    return cost;
}

static double papi_pairs(void *unused)
{
    enum {
        FEW = 500
    };

    (void)unused;
    double start = bench_now();
    for (int i = 0; i < FEW; i++) {
        if (PAPI_hl_region_begin("pair") != PAPI_OK || PAPI_hl_region_end("pair") != PAPI_OK) {
            fputs("PAPI's high-level API does not work here\n", stderr);
            exit(1);
        }
    }
    return (bench_now() - start) / FEW;
}

static atomic_bool stopping;
static atomic_bool running;

static void *keep_busy(void *contender)
{
    for (running = true; !stopping;)
        ((struct contender *)contender)->run(NULL);
    return NULL;
}

static double beside_a_twin(void *contender)
{
    pthread_t twin;

    stopping = running = false;
    pthread_create(&twin, NULL, keep_busy, contender);
    while (!running)
        usleep(100);
    double cost = ((struct contender *)contender)->run(NULL);
    stopping = true;
    pthread_join(twin, NULL);
    return cost;
}

static void judge_cost(void)
{
    static tare_region_t many[REGIONS];
    enum {
        FLOOR,
        PLAIN,
        DEEP,
        MANY,
        TWIN_FLOOR,
        TWIN,
        PAUSED,
        PAPI,
        COUNT
    };
    static struct contender contenders[] = {
        [FLOOR] = {.name = "two clock reads (the floor)", .run = floor_pairs},
        [PLAIN] = {.name = "tare", .run = pairs},
        [DEEP] = {.name = "tare at depth 1,000", .run = deep_pairs},
        [MANY] = {.name = "tare, 4 hot among 10,000 regions",
                  .run = hot_among_many,
                  .argument = many},
        [TWIN_FLOOR] = {.name = "the floor, two busy threads",
                        .run = beside_a_twin,
                        .argument = &contenders[FLOOR]},
        [TWIN] = {.name = "tare, two busy threads",
                  .run = beside_a_twin,
                  .argument = &contenders[PLAIN]},
        [PAUSED] = {.name = "tare, paused", .run = paused_pairs},
        [PAPI] = {.name = "PAPI_hl, which also reads perf::TASK-CLOCK", .run = papi_pairs},
    };
    double cost[COUNT];

    for (int i = 0; i < REGIONS; i++) {
        char name[32];
        snprintf(name, sizeof name, "region %d", i);
        tare_begin(many[i] = tare_region(name));
        tare_end(many[i]);
    }
    bench_run("One begin/end pair", "ns", contenders, COUNT, ROUNDS);
    for (int i = 0; i < COUNT; i++)
        cost[i] = bench_median(&contenders[i]);
    bench_at_most("tare / floor", cost[PLAIN] / cost[FLOOR], 1.25);
    bench_at_most("at depth 1,000 / floor", cost[DEEP] / cost[FLOOR], 1.25);
    bench_at_most("among 10,000 regions / floor", cost[MANY] / cost[FLOOR], 1.25);
    bench_at_most("two busy threads / floor", cost[TWIN] / cost[TWIN_FLOOR], 1.25);
    bench_at_least("PAPI_hl / tare", cost[PAPI] / cost[PLAIN], 100);
}

static double spin_in_region(void *set)
{
    long long values[1];
    double spun = 0;

    PAPI_start(*(int *)set);
    for (int i = 0; i < 100; i++) {
        TARE_BEGIN("spin");
        double start = bench_now(), now;
        while ((now = bench_now()) < start + 55000)
            continue;
        TARE_END("spin");
        spun += now - start;
    }
    PAPI_stop(*(int *)set, values);
    return 100 * fabs((double)values[0] / spun - 1);
}

static void judge_accuracy(void)
{
    int set = PAPI_NULL;
    struct contender spin = {
        .name = "difference from clock_gettime", .run = spin_in_region, .argument = &set};

    if (PAPI_library_init(PAPI_VER_CURRENT) < 0 || PAPI_create_eventset(&set) ||
        PAPI_add_named_event(set, "timing:::region:spin:total_ns"))
        exit(2);
    bench_run("A region around a 55 us spin", "%", &spin, 1, 21);
    bench_at_most("difference", bench_median(&spin), 1);
}

static double mapped_kib(void)
{
    char text[64] = "";
    FILE *file = fopen("/proc/self/statm", "r");

    if (!file || !fgets(text, sizeof text, file))
        exit(2);
    fclose(file);
    return strtod(text, NULL) * getpagesize() / 1024;
}

static void *first_pair(void *kib)
{
    mapped_kib(); /* malloc's arena for this thread is not ours */
    double before = mapped_kib();
    TARE_BEGIN("pair");
    TARE_END("pair");
    *(double *)kib = mapped_kib() - before;
    return NULL;
}

static void judge_memory(void)
{
    pthread_t thread;
    double kib;

    pthread_create(&thread, NULL, first_pair, &kib);
    pthread_join(thread, NULL);
    bench_at_most("KiB that an idle thread holds", kib, 64);
}

int main(void)
{
    judge_accuracy();
    judge_memory();
    judge_cost();
    return bench_status();
}
