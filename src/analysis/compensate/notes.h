/* Keeps what the edges of MPI mean for each record, until the records are read again in order. */
#pragma once

#include "analysis/edges/edge.h"
#include "analysis/histogram.h"
#include "analysis/store.h"

enum {
    SIZE_CLASSES = 65
};

struct note {
    uint32_t kind : 4, size_class : 7, opens_next : 1;
    uint32_t partition;
    union {
        uint64_t wait_group;
        double from;
    };
    union {
        double partner, until;
        struct {
            uint32_t crowd, waiters;
        };
    };
};

enum note_kind {
    NOTE_NONE,
    NOTE_ARRIVES,
    NOTE_WAITS,
    NOTE_RECEIVES, /* and waits */
    NOTE_POLLS,    /* some of the runs from this one on have waited */
    NOTE_BLOCKED   /* a send, by a stall of its receiver */
};

/* The caller sets the first two, and the rest to zero. */
struct notes {
    const struct trace *trace;
    const char *folder; /* for the store */
    struct store *store;
    bool *misses_waits; /* by process: it makes calls that wait for other ranks, and have no edge */
    struct histogram seen[SIZE_CLASSES];
    double transfers[SIZE_CLASSES]; /* how long a message of up to 2^i bytes is under way */
};

struct edge_consumer notes_consumer(struct notes *notes);

/* Every partition calls it after the edges. */
void notes_find_transfers(struct notes *notes);
void notes_free(struct notes *notes);
