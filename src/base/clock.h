/* The probes' clock: the processor's counter where it can be trusted, else CLOCK_MONOTONIC_RAW.
 * RAW is the reference since NTP does not slew it, so one straight line maps ticks onto it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

/* Picks the clock, once. The caller keeps other threads out, and calls nothing below before. */
void tare_clock_start(void);

/* For tests, before the start: a clock whose ticks are ns. */
void tare_clock_inject(uint64_t (*read)(void));

bool tare_clock_is_counter(void);
const char *tare_clock_name(void);
uint64_t tare_clock_ticks(void);

/* tare_clock_ticks, when tare_clock_is_counter. It does not wait for earlier instructions: a fence
 * would double the cost and move a timestamp by a few ns. */
static inline uint64_t clock_counter(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return 0;
#endif
}

struct tare_moment {
    uint64_t ticks, ns;
};

struct tare_moment tare_clock_first(void);
struct tare_moment tare_clock_moment(void);

/* Measured from the start until about now, which needs no sleep: no duration is longer than that,
 * so none is off by more than the error of two moments. Safe in a signal handler. */
double tare_clock_ns_per_tick(void);

/* Whether an x86 counter may be used, given the processor's flag and the kernel's clock sources. */
bool clock_tsc_is_trusted(bool invariant, const char *clock_sources);
