/* Plants delays in a team of two, and sums up what a report should then say. */
#pragma once

#include <omp.h>
#include <time.h>
#include <unistd.h>

enum wait {
    BARRIER,
    OTHER
};

/* In ns. Work is measured, and a wait is as long as it was planted. */
static _Atomic long start, work, primary_work, planted[2];
static _Atomic int delays, arrivals;

static inline long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Inlined, its locals would keep a caller from ending with a jump. */
static __attribute__((noinline)) void work_for(int microseconds)
{
    long since = now();

    usleep(microseconds);
    long spent = now() - since;
    work += spent;
    if (omp_get_thread_num() == 0)
        primary_work += spent;
}

/* Keeps the other thread waiting. The delay starts only once that is about to wait, however late it
 * is scheduled. */
static inline void delay(enum wait wait, int ms)
{
    for (int turn = ++delays; arrivals < turn;)
        work_for(100);
    work_for(1000 * ms);
    planted[wait] += 1000000L * ms;
}

/* For the other thread, right before it waits. */
static inline void arrive(void)
{
    while (delays == arrivals)
        work_for(100);
    arrivals++;
}

static inline void delay_or_arrive(int late_thread, enum wait wait, int ms)
{
    if (omp_get_thread_num() == late_thread)
        delay(wait, ms);
    else
        arrive();
}
