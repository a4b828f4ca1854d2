/* Reads the samples of program counters, which have files of their own, and puts them on the
 * trace's threads and its timeline. A sample's place is the function, file and line of its address.
 *
 * Ownership: reading fills the whole struct, and code_samples_free releases it, also after a
 * failure.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/pass.h"
#include "analysis/store.h"
#include "base/names.h"

struct code_sample {
    int64_t time; /* as stored, before any correction of clocks */
    uint32_t place;
    uint32_t ns; /* of CPU time, for which it stands */
};

struct code_sum {
    uint64_t samples, ns;
};

/* What holds for the samples of all partitions. */
struct code_facts {
    uint64_t files, samples, lost, bytes;
    uint64_t truncated, without_kernel, by_timers; /* files */
    uint64_t sampled_ranks;
    uint64_t unfinished_commands; /* that were killed, or whose recorder was */

    /* The whole command's time, or where that is not known, the longest process's. */
    int64_t command_ns;
    char command[256];
    char changed_binary[256]; /* one whose functions are not known, or empty */
};

/* All zero is none. */
struct code_samples {
    struct tare_names places; /* as code_place_split takes them; each partition numbers its own */
    struct store *store;      /* a row for each thread, in time order */
    uint64_t *counts;         /* by thread */

    /* By place: those of a summary, and of threads that have recorded no events. */
    ARRAY(struct code_sum) loose;
    struct code_facts facts;
};

/* Every partition calls it. A failure is logged, and so is what makes the samples incomplete. */
int code_samples_read(struct code_samples *samples, const struct trace *trace);

/* The same, but it logs only what is wrong with a file. */
int code_samples_read_quietly(struct code_samples *samples, const struct trace *trace);

void code_samples_free(struct code_samples *samples);

/* Goes through one thread's samples. The caller sets the first two, and the rest to zero. */
struct sample_cursor {
    const struct code_samples *samples;
    uint32_t thread;
    uint64_t taken;
};

static inline bool samples_are_left(const struct sample_cursor *cursor)
{
    return cursor->samples->counts && cursor->taken < cursor->samples->counts[cursor->thread];
}

/* The next one, if it is earlier than `until`. It is good until the next call. */
static inline const struct code_sample *sample_before(struct sample_cursor *cursor, int64_t until)
{
    if (!samples_are_left(cursor))
        return NULL;
    const struct code_sample *sample =
        store_read(cursor->samples->store, cursor->thread, cursor->taken);
    if (sample->time >= until)
        return NULL;
    cursor->taken++;
    return sample;
}
