/* Measures the least that a probe adds to this program's time. A processor runs part of a probe
 * while the program's own instructions wait for their operands, so a probe may cost far less than
 * it takes alone.
 *
 * Where events are dense, each chunk of the trace starts with a burst of probes between fences,
 * which overlap with nothing and so have a known cost. The time between them, less that cost, is
 * the program's own work. The same events just after the burst take that work plus what an ordinary
 * probe adds. The difference is a lower bound, since without probes the pieces of work may also
 * overlap with each other.
 *
 * Ownership: it is part of its thread, and allocates nothing.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include "format/writer.h"

enum {
    OVERLAP_WINDOW = 96,                /* events that are compared */
    OVERLAP_BURST = 2 * OVERLAP_WINDOW, /* the first half warms up */
    OVERLAP_SAMPLES = 15
};

struct overlap {
    unsigned fenced;           /* probes left in the burst */
    const uint32_t *burst_end; /* in the current chunk */
    struct trace_cost cost;    /* of a probe, as measured alone */
    uint32_t fenced_milliticks, addition_milliticks, cycle_milliticks;
    unsigned count;                   /* of samples so far */
    int32_t samples[OVERLAP_SAMPLES]; /* the latest, in milliticks */
};

/* Before the stream leaves its chunk. Returns whether the next should have a burst. */
bool overlap_observe(struct overlap *overlap, const struct tare_stream *stream);

/* The milliticks that a probe adds to this program at least. */
uint32_t overlap_least(const struct overlap *overlap);

/* Waits for all earlier instructions, and delays later ones until then. */
static inline void overlap_fence(void)
{
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("isb" ::: "memory");
#endif
}
