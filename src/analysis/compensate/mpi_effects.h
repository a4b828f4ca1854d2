/* What the edges of MPI mean for each record: that others wait for it, or that it waits. Edges come
 * in no fixed order, so this stores their effects until the records are read again in order.
 *
 * Ownership: mpi_effects_free releases all. The store's file has no name, and goes with it.
 * Threads: one in each partition. */
#pragma once

#include "analysis/edges/edge.h"
#include "analysis/histogram.h"
#include "analysis/store.h"

enum {
    SIZE_CLASSES = 65 /* a message's class is the number of bits in its size */
};

enum effect_kind {
    EFFECT_NONE,
    EFFECT_ARRIVES,  /* at a wait group */
    EFFECT_WAITS,    /* at one */
    EFFECT_RECEIVES, /* the same, for a message */
    EFFECT_POLLS,    /* from this record on, the polls between `from` and `until` are waiting */
    EFFECT_BLOCKED   /* a send, by a stall of its receiver between `from` and `until` */
};

/* Of one record. It is small, since a long run has billions. */
struct mpi_effect {
    uint32_t kind : 4, size_class : 7, opens_next : 1;
    uint32_t partition; /* that has the wait group */
    union {
        uint64_t wait_group;
        double from;
    };
    union {
        double partner, until;
        struct { /* see struct arrival */
            uint32_t arrivals_needed, waiters;
        };
    };
};

/* The caller sets `trace` and `folder`, and the rest to zero. */
struct mpi_effects {
    const struct trace *trace;
    const char *folder;  /* for the store's file */
    struct store *store; /* a struct mpi_effect by thread and by number of the record */
    bool *misses_waits; /* by process: it makes calls that wait for other ranks, and have no edge */

    /* By size class: how long messages were under way, and the time that is taken for them all. */
    struct histogram seen_transfers[SIZE_CLASSES];
    double transfers[SIZE_CLASSES];
};

struct edge_consumer mpi_effects_consumer(struct mpi_effects *effects);

/* Sets `transfers`. Every partition calls it after the edges. */
void mpi_effects_find_transfers(struct mpi_effects *effects);
void mpi_effects_free(struct mpi_effects *effects);
