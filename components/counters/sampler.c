#include "counters/sampler.h"

#include <sched.h>

#include "base/clock.h"
#include "base/log.h"
#include "counters/lock.h"
#include "counters/topology.h"

struct meter sampler_meter = {.batched = true};

static pthread_t thread;
static _Atomic bool started;
static _Atomic unsigned forks;
static _Atomic uint64_t period, last_read;
static unsigned sets;
static cpu_set_t measured;
static bool misplaced;

bool sampler_is_alive(void)
{
    return started && forks == counters_forks;
}

bool sampler_is_overdue(void)
{
    const uint64_t scheduling_slack = 20000000;
    uint64_t since = last_read;

    return clock_ns(CLOCK_MONOTONIC) - since > 2 * period + scheduling_slack;
}

void sampler_read_now(void)
{
    meter_plan(&sampler_meter);
    meter_read(&sampler_meter);
    last_read = clock_ns(CLOCK_MONOTONIC);
}

static void *sample(void *unused)
{
    COUNTERS_LOCKED;

    pthread_setname_np(pthread_self(), "tare-sampler");
    while (started && pthread_equal(thread, pthread_self())) {
        if (misplaced)
            topology_avoid(&measured);
        misplaced = false;
        if (sets && clock_ns(CLOCK_MONOTONIC) >= last_read + period)
            sampler_read_now();
        /* From the end of a read, so that a slow driver leaves others a turn at the lock. */
        counters_wait(sets ? last_read + period : 0);
    }
    return unused;
}

int sampler_revive(void)
{
    cpu_set_t own, before = measured;

    if (!sampler_is_alive()) {
        int error = tare_thread_start(&thread, sample, NULL);
        if (error) {
            tare_log("cannot start the sampler thread: %s; raise `ulimit -u`, or unset TARE_READ",
                     tare_error_text(error));
            return error;
        }
        CPU_ZERO(&measured);
        CPU_ZERO(&before);
        forks = counters_forks;
        started = true;
    }
    if (sched_getaffinity(0, sizeof own, &own) == 0)
        CPU_OR(&measured, &measured, &own);
    misplaced |= !CPU_EQUAL(&measured, &before);
    return 0;
}

static uint64_t quick_enough_for(const struct input *input, uint64_t period_ns)
{
    for (const struct track *track = input->tracks; track; track = track->next) {
        uint64_t poll_ns = counter_poll_ms(&track->counter) * UINT64_C(1000000);
        if (poll_ns && poll_ns < period_ns)
            period_ns = poll_ns;
    }
    return period_ns;
}

int sampler_join(uint64_t period_ns)
{
    int error = sampler_revive();

    if (error)
        return error;
    for (size_t i = 0; i < sampler_meter.inputs.count; i++)
        period_ns = quick_enough_for(sampler_meter.inputs.items[i], period_ns);
    if (!sets++ || period_ns < period)
        period = period_ns;
    counters_wake();
    return 0;
}

void sampler_leave(void)
{
    sets--;
}

void sampler_retire(void)
{
    struct saved_interruptions saved = counters_lock();
    bool ending = !sampler_meter.inputs.count && sampler_is_alive();
    pthread_t ended = thread;

    if (ending) {
        started = false;
        counters_wake();
    }
    counters_unlock(&saved);
    if (ending)
        pthread_join(ended, NULL);
}
