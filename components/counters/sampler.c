#include "counters/sampler.h"

#include <sched.h>

#include "base/clock.h"
#include "base/log.h"
#include "counters/lock.h"
#include "counters/topology.h"

struct file_reader sampler_reader = {.may_use_netlink = true};

static pthread_t thread;
static _Atomic bool is_started;
static _Atomic unsigned forks_at_start;
static _Atomic uint64_t present_period_ns, last_read_ns;
static unsigned running_sets;
static cpu_set_t measured_cpus; /* on which the threads that have started sets may run */
static bool needs_binding;      /* since those have changed */

bool sampler_is_alive(void)
{
    return is_started && forks_at_start == counters_forks;
}

bool sampler_is_overdue(void)
{
    const uint64_t scheduling_slack_ns = 20 * COUNTER_NS_PER_MS;
    uint64_t since = last_read_ns;

    return clock_ns(CLOCK_MONOTONIC) - since > 2 * present_period_ns + scheduling_slack_ns;
}

void sampler_read_now(void)
{
    file_reader_plan(&sampler_reader);
    file_reader_read(&sampler_reader);
    last_read_ns = clock_ns(CLOCK_MONOTONIC);
}

static void *sample(void *unused)
{
    COUNTERS_LOCKED;

    pthread_setname_np(pthread_self(), "tare-sampler");
    while (is_started && pthread_equal(thread, pthread_self())) {
        if (needs_binding)
            topology_avoid(&measured_cpus);
        needs_binding = false;
        if (running_sets && clock_ns(CLOCK_MONOTONIC) >= last_read_ns + present_period_ns)
            sampler_read_now();
        /* From the end of a read, so that a slow driver leaves others a turn at the lock. */
        counters_wait(running_sets ? last_read_ns + present_period_ns : 0);
    }
    return unused;
}

int sampler_ensure_thread(void)
{
    cpu_set_t own, before = measured_cpus;

    if (!sampler_is_alive()) {
        int error = tare_thread_start(&thread, sample, NULL);
        if (error) {
            tare_log("cannot start the sampler thread: %s; raise `ulimit -u`, or unset TARE_READ",
                     tare_error_text(error));
            return error;
        }
        CPU_ZERO(&measured_cpus);
        CPU_ZERO(&before);
        forks_at_start = counters_forks;
        is_started = true;
    }
    if (sched_getaffinity(0, sizeof own, &own) == 0)
        CPU_OR(&measured_cpus, &measured_cpus, &own);
    needs_binding |= !CPU_EQUAL(&measured_cpus, &before);
    return 0;
}

/* Shortens the period, if a counter of the input could otherwise wrap unseen. */
static uint64_t quick_enough_for(const struct input *input, uint64_t period_ns)
{
    for (const struct accumulator *each = input->accumulators; each; each = each->next) {
        uint64_t poll_ns = counter_poll_ms(&each->counter) * COUNTER_NS_PER_MS;
        if (poll_ns && poll_ns < period_ns)
            period_ns = poll_ns;
    }
    return period_ns;
}

int sampler_add_set(uint64_t period_ns)
{
    int error = sampler_ensure_thread();

    if (error)
        return error;
    for (size_t i = 0; i < sampler_reader.inputs.count; i++)
        period_ns = quick_enough_for(sampler_reader.inputs.items[i], period_ns);
    if (!running_sets || period_ns < present_period_ns)
        present_period_ns = period_ns;
    running_sets++;
    counters_wake();
    return 0;
}

void sampler_remove_set(void)
{
    running_sets--;
}

void sampler_end_if_unused(void)
{
    struct saved_interruptions saved = counters_lock();
    bool ending = !sampler_reader.inputs.count && sampler_is_alive();
    pthread_t ended = thread;

    if (ending) {
        is_started = false;
        counters_wake();
    }
    counters_unlock(&saved);
    if (ending)
        pthread_join(ended, NULL);
}
