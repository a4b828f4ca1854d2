/* A processor runs part of a probe while the program's own instructions wait for their operands, so
 * a probe may cost a program far less than it takes alone. How much less is measured in the program
 * itself.
 *
 * Where events are dense, a chunk starts with a burst of fenced probes, which overlap with nothing.
 * Their gaps, less their own cost, are the program's work piece by piece. Gaps between the same
 * events just after the burst are that work and what a probe adds. That is the least that it costs,
 * since without probes the pieces may also overlap with each other. */
#pragma once

#include "format/writer.h"

enum {
    OVERLAP_WINDOW = 96,
    OVERLAP_BURST = 2 * OVERLAP_WINDOW, /* the first half warms up */
    OVERLAP_SAMPLES = 15
};

struct overlap {
    unsigned fenced;           /* probes left in the burst */
    const uint32_t *burst_end; /* in the current chunk */
    struct trace_cost cost;    /* of a probe, as measured alone */
    uint32_t fenced_milliticks, addition_milliticks, cycle_milliticks;
    unsigned count;
    int32_t samples[OVERLAP_SAMPLES]; /* the latest, in milliticks */
};

/* Before the stream leaves its chunk. Returns whether the next should have a burst. */
bool overlap_observe(struct overlap *overlap, const struct tare_stream *stream);

/* The milliticks that a probe adds to this program at least. */
uint32_t overlap_least(const struct overlap *overlap);

/* Waits for all earlier instructions, and holds back later ones. */
static inline void overlap_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}
