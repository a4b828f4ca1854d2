/* A step is one word for the events that an OpenMP thread has at one moment, when it is in the next
 * team of the same master, with the same size and index. A reader gives those events, so a writer
 * may use either form. `latest` is the stream's last OPENMP_MEMBER, written or implied.
 *
 * Ownership: it only encodes and decodes words, and allocates nothing.
 * Threads: any, and signal handlers. */
#pragma once

#include "format/openmp.h"

enum team_step {
    STEP_FORK,  /* begins the name; OPENMP_FORK */
    STEP_START, /* a worker ends its idling; begins the name; OPENMP_MEMBER */
    STEP_IDLE,  /* ends the barrier and the implicit task; begins the name */
    STEP_JOIN,  /* ends the barrier, the implicit task and the parallel region */
};

/* How many regions the step ends. */
static inline unsigned step_ends(enum team_step step, struct openmp_member latest)
{
    switch (step) {
    case STEP_START:
        return latest.index != 0 ? 1 : 0; /* only a worker has been idle */
    case STEP_IDLE:
        return 2;
    case STEP_JOIN:
        return 3;
    default:
        return 0;
    }
}

static inline uint32_t step_word(enum team_step step, uint32_t name, uint32_t delta)
{
    return WORD_STEP | step << STEP_SHIFT | name << STEP_DELTA_BITS | delta;
}

static inline enum team_step step_of(uint32_t word)
{
    return (word ^ WORD_STEP) >> STEP_SHIFT;
}

static inline uint32_t step_name(uint32_t word)
{
    return (word >> STEP_DELTA_BITS) % (1 << BEGIN_NAME_BITS);
}
