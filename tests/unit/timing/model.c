/* Random nestings under an injected clock, against a model that is too simple to be wrong. */
#include <pthread.h>
#include <tare.h>

#include "base/clock.h"
#include "counters/tree.h"
#include "support/events.h"

enum {
    REGIONS = 5,
    THREADS = 4,
    DEPTH_MAX = 100
};

static _Thread_local uint64_t now = 1;

static uint64_t injected(void)
{
    return now;
}

struct model {
    uint64_t seed;
    tare_region_t handles[REGIONS];
    struct {
        uint64_t calls, total, self, min, max;
        int open;
    } regions[REGIONS];
};

/* Returns the call's duration. */
static uint64_t call(struct model *model, int depth)
{
    int which = (int)test_random(&model->seed, REGIONS);
    __auto_type region = &model->regions[which];
    uint64_t start = now, children = 0;

    tare_begin(model->handles[which]);
    region->open++;
    now += 1 + test_random(&model->seed, 1000);
    while (depth < DEPTH_MAX && test_random(&model->seed, 100) < 49) {
        children += call(model, depth + 1);
        now += test_random(&model->seed, 10);
    }
    tare_end(model->handles[which]);

    uint64_t duration = now - start;
    region->calls++;
    region->self += duration - children;
    region->open--;
    if (!region->open)
        region->total += duration;
    if (!region->min || duration < region->min)
        region->min = duration;
    if (duration > region->max)
        region->max = duration;
    return duration;
}

static void *compare_with_model(void *seed)
{
    struct model model = {.seed = (uintptr_t)seed};
    struct events events[REGIONS];

    for (int i = 0; i < REGIONS; i++) {
        events[i] = start_events(
            path_of("timing:::region:r%1$d:calls,region:r%1$d:total_ns,region:r%1$d:self_ns,"
                    "region:r%1$d:min_ns,region:r%1$d:max_ns",
                    i)
                .text);
        model.handles[i] = tare_region(path_of("r%d", i).text);
    }
    for (int i = 0; i < 2000; i++)
        call(&model, 0);
    for (int i = 0; i < REGIONS; i++) {
        __auto_type region = &model.regions[i];
        struct path wanted = path_of("%lu %lu %lu %lu %lu", region->calls, region->total,
                                     region->self, region->min, region->max);
        expect_read(events[i], wanted.text);
        end_events(events[i]);
    }
    return NULL;
}

THREADED_TEST(random_nestings_match_the_model_exactly)
{
    pthread_t threads[THREADS];

    tare_clock_inject(injected);
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, compare_with_model, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

TEST(an_end_that_skips_regions_closes_them)
{
    tare_clock_inject(injected);
    struct events events =
        start_events("timing:::region:a:self_ns,region:b:total_ns,region:c:total_ns");
    TARE_BEGIN("a");
    now += 1;
    TARE_BEGIN("b");
    now += 10;
    TARE_END("a");
    TARE_BEGIN("c");
    now += 100;
    TARE_END("c");
    expect_read(events, "1 10 100");
    end_events(events);
}

TEST(a_clock_that_steps_back_gives_no_negative_duration)
{
    now = 1000;
    tare_clock_inject(injected);
    struct events events = start_events("timing:::region:a:calls,region:a:total_ns");
    TARE_BEGIN("a");
    now = 10;
    TARE_END("a");
    expect_read(events, "1 0");
    end_events(events);
}

TEST(a_pause_keeps_the_stack_balanced)
{
    tare_clock_inject(injected);
    struct events events =
        start_events("timing:::region:a:total_ns,region:b:calls,region:c:total_ns");
    test_capture_log();
    TARE_BEGIN("a");
    tare_pause();
    now += 1;
    TARE_END("a");
    TARE_BEGIN("b");
    tare_resume();
    TARE_BEGIN("c");
    now += 10;
    TARE_END("c");
    TARE_END("b");
    expect_read(events, "1 0 10");
    expect_log(0, "");
    end_events(events);
}

TEST(the_tsc_is_used_only_where_processor_and_kernel_vouch_for_it)
{
    ck_assert(clock_tsc_is_trusted(true, "kvm-clock tsc \n"));
    ck_assert(!clock_tsc_is_trusted(false, "tsc\n"));
    ck_assert(!clock_tsc_is_trusted(true, "tsc-early hpet\n"));
}
