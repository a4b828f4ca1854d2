/* The wrappers for loops, sections and single, and for the barriers between them. */
#include <sys/param.h>

#include "adapters/gomp/call.h"
#include "adapters/gomp/doacross.h"

#define DEFINE_START(name, version, words, construct, first_step)                                  \
    ENTRY(machine_word, name, version, PARAMETERS_##words)                                         \
    {                                                                                              \
        struct gomp_call call = call_at(construct, CALLER);                                        \
        first_step;                                                                                \
        if (!membership.work)                                                                      \
            membership.runtime_of_work = call.runtime;                                             \
        if (call.region)                                                                           \
            TIMED(ADAPTER_GOMP, begin_work(call.region, 0));                                       \
        return REAL(call.runtime, name)(a, b, AFTER_TWO_##words);                                  \
    }
#define DEFINE_WORK(...) DEFINE_START(__VA_ARGS__, )
#define DEFINE_DOACROSS(...)                                                                       \
    DEFINE_START(__VA_ARGS__, doacross_loops = MAX(doacross_loops, (unsigned)a))
WORK_ENTRIES(DEFINE_WORK)
DOACROSS_ENTRIES(DEFINE_DOACROSS)

#define DEFINE_END_NOWAIT(name)                                                                    \
    ENTRY(void, name, "GOMP_1.0", void)                                                            \
    {                                                                                              \
        struct gomp_call call = call_at(NO_CONSTRUCT, CALLER);                                     \
        if (call.runtime->is_libgomp)                                                              \
            TIMED(ADAPTER_GOMP, end_work(0));                                                      \
        REAL(call.runtime, name)();                                                                \
    }
DEFINE_END_NOWAIT(GOMP_loop_end_nowait)
DEFINE_END_NOWAIT(GOMP_sections_end_nowait)

/* Whether the barrier is of the team that the thread is known to be in. One in a team that we do
 * not see, as inside a target region, would count as the outer team's. */
HOT bool is_own_barrier(struct gomp_call call)
{
    if (!call.runtime->is_libgomp || membership.left_out_region)
        return false;
    if (!membership.runtime)
        return true;
    return membership.runtime == call.runtime &&
           membership.level == ASK(call.runtime, omp_get_level);
}

HOT void begin_barrier(tare_region_t region, uint64_t ticks)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);

    if (region)
        inline_begin(KIND_OMP_SYNC, region, ticks ? ticks : inline_now());
    arrive(&membership.position, region);
    timed_end(ADAPTER_GOMP, timed);
}

HOT void end_barrier(tare_region_t region)
{
    uint64_t timed = timed_begin(ADAPTER_GOMP);

    if (region)
        inline_end(region, inline_now());
    depart(&membership.position);
    timed_end(ADAPTER_GOMP, timed);
}

HOT machine_word pass_barrier(machine_word (*real)(machine_word), machine_word argument,
                              struct gomp_call call, bool ends_work)
{
    uint64_t now = 0;

    if (ends_work && call.runtime->is_libgomp && membership.work) {
        now = inline_now();
        end_work(now);
    }
    if (!is_own_barrier(call))
        return real(argument);
    begin_barrier(call.region, now);
    machine_word result = real(argument);
    end_barrier(call.region);
    return result;
}

#define DEFINE_BARRIER(name, version, ends_work)                                                   \
    ENTRY(machine_word, name, version, machine_word argument)                                      \
    {                                                                                              \
        struct gomp_call call = call_at(BARRIER, CALLER);                                          \
        return pass_barrier(REAL(call.runtime, name), argument, call, ends_work);                  \
    }
BARRIER_ENTRIES(DEFINE_BARRIER)

ENTRY(machine_word, GOMP_workshare_task_reduction_unregister, "GOMP_5.0", machine_word cancelled)
{
    struct gomp_call call = call_at(BARRIER, CALLER);

    if ((uint8_t)cancelled)
        return REAL(call.runtime, GOMP_workshare_task_reduction_unregister)(cancelled);
    return pass_barrier(REAL(call.runtime, GOMP_workshare_task_reduction_unregister), cancelled,
                        call, false);
}

/* GCC's code does not tell the runtime where a single ends, so its region has no length. */
HOT void mark_single(tare_region_t region)
{
    uint64_t now = tare_now();

    tare_begin_at(region, now);
    tare_end_at(region, now);
}

ENTRY(bool, GOMP_single_start, "GOMP_1.0", void)
{
    struct gomp_call call = call_at(SINGLE, CALLER);

    if (!call.region)
        return REAL(call.runtime, GOMP_single_start)();
    bool runs_it = REAL(call.runtime, GOMP_single_start)();
    if (runs_it)
        mark_single(call.region);
    return runs_it;
}

/* Only afterwards is it known whether this thread has waited for the one that runs the single. */
ENTRY(void *, GOMP_single_copy_start, "GOMP_1.0", void)
{
    struct gomp_call call = call_at(SINGLE, CALLER);

    if (!call.runtime->is_libgomp || membership.left_out_region)
        return REAL(call.runtime, GOMP_single_copy_start)();
    struct gomp_call barrier = call_at(BARRIER, CALLER);
    uint64_t since = tare_now();
    void *values = REAL(call.runtime, GOMP_single_copy_start)();
    if (!values && call.region) {
        mark_single(call.region);
    } else if (values && is_own_barrier(barrier)) {
        begin_barrier(barrier.region, since);
        end_barrier(barrier.region);
    }
    return values;
}
