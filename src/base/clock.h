/* The probes' clock: the processor's counter where it can be trusted, else CLOCK_MONOTONIC_RAW. Its
 * unit is called a tick. RAW is the reference since NTP does not slew it, so one straight line maps
 * ticks onto it.
 *
 * Ownership: it allocates nothing.
 * Threads: one starts or injects the clock. After that any may read it, and so may signal
 * handlers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#define CLOCK_NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * CLOCK_NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){.tv_sec = (time_t)(ns / CLOCK_NS_PER_SECOND),
                             .tv_nsec = (long)(ns % CLOCK_NS_PER_SECOND)};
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

/* One moment, on both the probes' clock and CLOCK_MONOTONIC_RAW. */
struct tare_moment {
    uint64_t ticks, ns;
};

struct tare_moment tare_clock_first(void);  /* when the clock was started */
struct tare_moment tare_clock_moment(void); /* now */

/* The rate between the clock's start and about now, which needs no sleep to measure. It is rough at
 * first, but no duration is longer than that interval, so none is off by more than the error of two
 * moments. */
double tare_clock_ns_per_tick(void);

/* Whether an x86 counter may be used, given the processor's flag and the kernel's clock sources. */
bool clock_tsc_is_trusted(bool invariant, const char *clock_sources);
