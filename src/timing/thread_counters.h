/* The table through which libtare reaches libtare-counters, for the counters that regions read.
 * Both must be of one build.
 *
 * Ownership: the caller owns what `open` returns, until `close` or `abandon`.
 * Threads: each opens and reads its own. A read is safe in a signal handler. */
#pragma once

#include "format/counts.h"

/* The events of the process's list, open for one thread. */
struct thread_counters;

enum counter_reading {
    /* The order of reading differs, so that clocks are read closest to the region, and files
     * furthest from it. That keeps most of the reading itself out of the clocks. */
    READ_AT_BEGIN,
    READ_AT_END,
    READ_THREAD_SCOPE, /* leaves the other values as they are */
};

/* Gives the values; threads that read one counter of a node or process get the same. If it returns
 * true, it has added flags of counts.h to `statuses`; those of gaps and resets are given once. With
 * `may_be_closed`, the program has had time to put files of its own under our descriptors' numbers.
 * No lock, allocation or cancellation, and errno is kept. */
typedef bool counter_read(struct thread_counters *counters, enum counter_reading reading,
                          bool may_be_closed, int64_t *values, uint16_t *statuses);

struct counter_reader {
    const char *build;

    /* Loads what `list` will need. Threads wait for the first `open`, and one of them may hold the
     * loader's lock. */
    void (*load)(const char *list, const struct tare_source *timing);

    /* The first call looks `list` up, and leaves out what cannot be read. `timing` is libtare's
     * source. Returns NULL if nothing is left. Failures are logged. It uses malloc. */
    struct thread_counters *(*open)(const char *list, const struct tare_source *timing);

    /* After an `open`: how many counters there are, and whether any was left out. */
    size_t (*describe)(const struct trace_counter **counters, bool *has_left_out);

    /* The quickest for these counters. */
    counter_read *(*choose_read)(const struct thread_counters *counters);

    void (*close)(struct thread_counters *counters);

    /* In the child of a fork, where it may take no lock: closes what counts the parent. */
    void (*abandon)(struct thread_counters *counters);
};

extern const struct counter_reader tare_counter_reader;
