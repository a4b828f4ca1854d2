#include "adapters/pthread/waits.h"

#include <errno.h>

#include "adapters/cleanup.h"
#include "timing/inline.h"
#include "timing/sites.h"

_Atomic uint32_t waiter_counts[THREADS_CONDITION + 1][1 << WAITER_COUNT_BITS];

/* So that a signal handler's wait is not recorded inside another. */
static THREAD_LOCAL bool is_waiting;

/* The function at that address is not looked up during the run: that allocates, and the caller may
 * be the program's malloc. */
static struct site name_wait(uint64_t key, const void *construct)
{
    return (struct site){.region = tare_code_name(construct, KIND_PTHREAD, site_address(key))};
}

tare_region_t wait_region(enum threads_construct construct, uintptr_t caller)
{
    enum {
        WAIT_PROBES = 4 /* its begin, its end, its record, and that of the thread that wakes it */
    };
    static const char names[][20] = {[THREADS_MUTEX] = "pthread:mutex",
                                     [THREADS_RWLOCK] = "pthread:rwlock",
                                     [THREADS_CONDITION] = "pthread:condition",
                                     [THREADS_BARRIER] = "pthread:barrier",
                                     [THREADS_JOIN] = "pthread:join"};
    uintptr_t place = is_waiting ? 0 : place_of_call(caller);

    if (!place || switched_off(tare_this_thread, control_mask(KIND_PTHREAD)))
        return 0;
    tare_region_t region =
        site_find(site_key(SITE_PTHREAD + construct, place), name_wait, names[construct]).region;
    if (!region || !budget_allows(&tare_this_thread->budget, region, WAIT_PROBES))
        return 0;
    if (!tare_this_thread->first_usage)
        tare_prepare(region); /* which also records the name that the thread has by now */
    return region;
}

/* With the kind switched off, tare_emit would note that messages and spans are missing. */
uint64_t time_for_record(void)
{
    const struct thread *thread = tare_this_thread;

    if (!thread->writes_events || thread->probe_mode >= PROBE_OFF ||
        switched_off(thread, control_mask(KIND_PTHREAD)))
        return 0;
    return inline_now();
}

void record_wake(uint64_t ticks, enum threads_wake wake, const void *object)
{
    uint64_t address = (uintptr_t)object;

    if (ticks)
        tare_emit(KIND_PTHREAD, ticks, THREADS_WAKE, wake, &address, sizeof address);
}

static void finish_wait(struct recorded_wait *wait, enum threads_outcome outcome)
{
    uint64_t now = inline_now();

    if (wait->waiters)
        atomic_fetch_sub_explicit(wait->waiters, 1, memory_order_relaxed);
    if (outcome != OUTCOME_WOKEN && inline_is_innermost(wait->region))
        tare_emit(KIND_PTHREAD, now, THREADS_OUTCOME, outcome, NULL, 0);
    inline_end(wait->region, now);
    is_waiting = false;
}

static void finish_on_jump(void *wait)
{
    finish_wait(wait, OUTCOME_GAVE_UP);
}

void wait_begin(struct recorded_wait *wait, tare_region_t region, enum threads_construct construct,
                struct threads_wait record)
{
    is_waiting = true;
    *wait = (struct recorded_wait){.region = region};
    inline_begin(KIND_PTHREAD, region, inline_now());
    bool is_recorded = false;
    if (inline_is_innermost(region))
        is_recorded = inline_emit(KIND_PTHREAD, 0, THREADS_WAIT, construct, &record, sizeof record);
    if (is_recorded && construct <= THREADS_CONDITION) {
        wait->waiters = waiter_count(construct, record.object);
        ++*wait->waiters; /* before the call, by which the other thread learns of the wait */
    }
    _pthread_cleanup_push(&wait->on_jump, finish_on_jump, wait);
}

static enum threads_outcome outcome_of(int result)
{
    if (result == PTHREAD_BARRIER_SERIAL_THREAD)
        return OUTCOME_SERIAL;
    return result == 0 || result == EOWNERDEAD ? OUTCOME_WOKEN : OUTCOME_GAVE_UP;
}

int wait_end(struct recorded_wait *wait, int result)
{
    _pthread_cleanup_pop(&wait->on_jump, false);
    finish_wait(wait, outcome_of(result));
    return result;
}
