/* Times the least that any pair of probes can cost, which the benchmarks call the floor: reading
 * the processor's counter twice, and nothing else. */
#pragma once

#include "../../src/base/clock.h"
#include "support/bench.h"

/* ns for each of `pairs` pairs. */
static inline double two_clock_reads(int pairs)
{
    volatile uint64_t elapsed;
    double start = bench_now();

    for (int i = 0; i < pairs; i++) {
        uint64_t before = clock_counter();
        elapsed = clock_counter() - before;
    }
    (void)elapsed;
    return (bench_now() - start) / pairs;
}
