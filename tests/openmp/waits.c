/* Teams of two with planted delays. The argument picks a case, which prints what it has done. */
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <tare.h>
#include <unistd.h>

#include "openmp/delays.h"

#define INLINED static inline __attribute__((always_inline))
#define APART static __attribute__((noinline))

enum {
    LONG_MS = 120,
    ROUNDS = 4,
    ROUND_MS = LONG_MS / ROUNDS,
    STEPS = 10,
    STEP_MS = LONG_MS / STEPS
};

/* An unrolled loop may end with a jump to the runtime, which hides the place of that one call. */
static volatile int rounds = ROUNDS, steps = STEPS;

/* Work. */

static void nested(void)
{
    omp_set_max_active_levels(2);
#pragma omp parallel
#pragma omp parallel
    work_for(1000 * LONG_MS);
}

static void nested_alone(void)
{
    omp_set_max_active_levels(1);
#pragma omp parallel
#pragma omp parallel
    work_for(1000 * LONG_MS);
}

static void league(void)
{
#pragma omp teams num_teams(2)
    work_for(1000 * LONG_MS);
}

static void league_of_teams(void)
{
#pragma omp teams num_teams(2) thread_limit(2)
#pragma omp parallel
    work_for(1000 * LONG_MS);
}

static void league_with_loop(void)
{
#pragma omp teams distribute parallel for num_teams(2) thread_limit(2)
    for (int i = 0; i < 4; i++)
        work_for(1000 * LONG_MS);
}

static void own_region(void)
{
#pragma omp parallel
    {
        TARE_SCOPE("own");
        work_for(1000 * LONG_MS);
    }
}

static void tasks_at_barriers(void)
{
#pragma omp parallel
    {
#pragma omp task
        work_for(1000 * LONG_MS);
#pragma omp barrier
#pragma omp task
        {
            TARE_SCOPE("own");
            work_for(1000 * LONG_MS);
        }
    }
}

/* Other waits. The task is running on the other thread by the time that arrive returns. */

static void taskwait_depend(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : delays)
        delay(OTHER, LONG_MS);
        arrive();
#pragma omp taskwait depend(in : delays)
    }
}

static void undeferred(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp task depend(out : delays)
        delay(OTHER, LONG_MS);
        arrive();
#pragma omp task depend(in : delays) if (0)
        work_for(1000 * ROUND_MS);
    }
}

static void doacross(void)
{
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (int i = 0; i < 2; i++) {
        if (i == 1)
            arrive();
#pragma omp ordered depend(sink : i - 1)
        if (i == 0)
            delay(OTHER, LONG_MS);
#pragma omp ordered depend(source)
    }
}

/* Barriers. The primary thread waits in all rounds but one. */

static bool is_late(int round)
{
    return omp_get_thread_num() == (round != 1);
}

INLINED void part(int round)
{
    if (is_late(round))
        delay(BARRIER, ROUND_MS);
    else
        arrive();
}

static void join(int round)
{
#pragma omp parallel
    part(round);
}

static void join_of_loop(int round)
{
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
        part(round);
}

INLINED void inlined_team(int round)
{
#pragma omp parallel for
    for (int i = 0; i < 2; i++)
        part(round);
}

static void join_inlined(void)
{
    for (int round = 0; round < rounds; round += 2) {
        inlined_team(round);
        inlined_team(round + 1);
    }
}

/* Two regions whose bodies end with a jump to a barrier. */
static void barriers_before_joins(void)
{
    for (int round = 0; round < rounds; round += 2) {
#pragma omp parallel
        {
            part(round);
#pragma omp barrier
        }
#pragma omp parallel
        {
            part(round + 1);
#pragma omp barrier
        }
    }
}

/* The rest of them are called by each thread of a team. */

INLINED void inlined_barrier(void){
#pragma omp barrier
}

APART void barrier_by_jump(void)
{
#pragma omp barrier
}

static void explicit_barrier(int round)
{
    part(round);
#pragma omp barrier
}

/* The compiler cannot merge calls that differ in what follows them. */
static void copied_barrier(int round)
{
    if (omp_get_thread_num() == 0) {
        part(round);
        inlined_barrier();
        getpid();
    } else {
        part(round);
        inlined_barrier();
        getppid();
    }
}

/* Each thread seems to have its barrier at another line. */
static void called_barrier(int round)
{
    if (omp_get_thread_num() == 0) {
        part(round);
        barrier_by_jump();
        getpid();
    } else {
        part(round);
        barrier_by_jump();
        getppid();
    }
}

static void static_loop(int round)
{
#pragma omp for
    for (int i = 0; i < 2; i++)
        part(round);
}

/* A thread that runs out of parts too soon would take the other's. */
static void own_part(int round)
{
    static _Atomic int taken;

    for (taken++; taken < 2 * (round + 1);)
        work_for(100);
    part(round);
}

static void dynamic_loop(int round)
{
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 2; i++)
        own_part(round);
}

static void sections(int round)
{
#pragma omp sections
    {
#pragma omp section
        own_part(round);
#pragma omp section
        own_part(round);
    }
}

static void single(int round)
{
    if (!is_late(round))
        arrive();
#pragma omp single
    delay(BARRIER, ROUND_MS);
}

static void copyprivate(int round)
{
    if (!is_late(round))
        arrive();
#pragma omp single copyprivate(round)
    delay(BARRIER, ROUND_MS);
}

/* Thinning and pauses. */

static omp_lock_t lock;

static void wait_for_lock(void)
{
    if (omp_get_thread_num() == 0) {
        omp_set_lock(&lock);
        delay(OTHER, STEP_MS);
    } else {
        arrive();
        omp_set_lock(&lock);
    }
    omp_unset_lock(&lock);
}

static void wait_at_barrier(void)
{
    delay_or_arrive(1, BARRIER, STEP_MS);
#pragma omp barrier /* planted */
}

static void many_teams(void)
{
    for (int step = 0; step < steps; step++) {
#pragma omp parallel
        {
            TARE_SCOPE("own");
            wait_for_lock();
            wait_at_barrier();
        }
    }
}

static void one_team(void)
{
#pragma omp parallel
    for (int step = 0; step < steps; step++) {
        wait_for_lock();
        wait_at_barrier();
    }
}

static void record(bool on)
{
#ifdef __clang__
    omp_control_tool(on ? omp_control_tool_start : omp_control_tool_pause, 0, NULL);
#else
    if (on)
        tare_resume();
    else
        tare_pause();
#endif
}

/* A barrier that tare does not see. */
static void meet(void)
{
    static _Atomic int met;

    for (int all = (met++ | 1) + 1; met < all;)
        work_for(100);
}

static void record_in_team(bool on)
{
    meet();
    if (omp_get_thread_num() == 0)
        record(on);
    meet();
}

static void in_pause(void (*wait)(void))
{
#pragma omp parallel
    {
        record_in_team(false);
        wait();
        record_in_team(true);
    }
}

static void paused_barrier(void)
{
    in_pause(wait_at_barrier);
}

static void paused_lock(void)
{
    in_pause(wait_for_lock);
}

static void paused_join(void)
{
#pragma omp parallel
    {
        record_in_team(false);
        delay_or_arrive(0, BARRIER, STEP_MS);
    }
    record(true);
}

/* The worker is in the join before the pause, and runs the task there. */
static void paused_task(void)
{
#pragma omp parallel
    {
        delay_or_arrive(0, BARRIER, 2);
        if (omp_get_thread_num() == 0) {
            record(false);
#pragma omp task
            delay(OTHER, STEP_MS);
            arrive();
#pragma omp taskwait
            record(true);
        }
    }
}

/* The worker mostly wakes in the pause, and then its whole part is missing. */
static void paused_start(void)
{
#pragma omp parallel
    {
        if (omp_get_thread_num() == 0)
            record(false);
        record_in_team(true);
        wait_for_lock();
    }
}

/* Only the teams after this one count. */
static void paused_before(void)
{
    record(false);
    one_team();
    record(true);
    work = primary_work = planted[BARRIER] = planted[OTHER] = 0;
    start = now();
    many_teams();
}

int main(int argc, char **argv)
{
#define CASE(how, function)                                                                        \
    {                                                                                              \
        .name = #function, .how = (function)                                                       \
    }
    static const struct {
        const char *name;
        void (*once)(void), (*each_step)(void), (*each_round)(int), (*in_team)(int);
    } cases[] = {CASE(once, nested),
                 CASE(once, nested_alone),
                 CASE(once, league),
                 CASE(once, league_of_teams),
                 CASE(once, league_with_loop),
                 CASE(once, own_region),
                 CASE(once, tasks_at_barriers),
                 CASE(once, taskwait_depend),
                 CASE(once, undeferred),
                 CASE(once, doacross),
                 CASE(each_round, join),
                 CASE(each_round, join_of_loop),
                 CASE(once, join_inlined),
                 CASE(once, barriers_before_joins),
                 CASE(in_team, explicit_barrier),
                 CASE(in_team, copied_barrier),
                 CASE(in_team, called_barrier),
                 CASE(in_team, static_loop),
                 CASE(in_team, dynamic_loop),
                 CASE(in_team, sections),
                 CASE(in_team, single),
                 CASE(in_team, copyprivate),
                 CASE(once, many_teams),
                 CASE(once, one_team),
                 CASE(each_step, paused_barrier),
                 CASE(each_step, paused_lock),
                 CASE(each_step, paused_join),
                 CASE(each_step, paused_task),
                 CASE(each_step, paused_start),
                 CASE(once, paused_before)};
    size_t i = 0;

    while (argc < 2 || strcmp(argv[1], cases[i].name) != 0)
        if (++i == sizeof cases / sizeof *cases)
            return 2;
    omp_init_lock(&lock);
    omp_get_max_threads(); /* libomp ignores omp_control_tool until it has started in full */
    start = now();
    if (cases[i].once)
        cases[i].once();
    for (int step = 0; cases[i].each_step && step < steps; step++)
        cases[i].each_step();
    for (int round = 0; cases[i].each_round && round < rounds; round++)
        cases[i].each_round(round);
    if (cases[i].in_team) {
#pragma omp parallel
        for (int round = 0; round < rounds; round++)
            cases[i].in_team(round);
    }
    printf("{\"elapsed\": %ld, \"work\": %ld, \"primary_work\": %ld, \"barrier\": %ld, "
           "\"other\": %ld}\n",
           now() - start, work, primary_work, planted[BARRIER], planted[OTHER]);
    return 0;
}
