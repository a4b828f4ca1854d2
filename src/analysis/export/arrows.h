/* Keeps what the edges of MPI mean for each record, until the records are exported in order. */
#pragma once

#include "analysis/edges/messages.h"
#include "analysis/export/filter.h"
#include "analysis/store.h"

enum role {
    ROLE_NONE, /* it is left out */
    ROLE_SENT,
    ROLE_SEND_DONE,
    ROLE_POSTED,
    ROLE_RECEIVED,
    ROLE_STARTED, /* a collective */
    ROLE_DONE
};

/* One end of a message, or one member of a collective. */
struct arrow_end {
    uint64_t message; /* from 0, by sender; for a collective, the id of its member's start */
    uint64_t communicator, bytes;
    int32_t peer, tag;
    uint32_t sender; /* process */
    uint32_t other;  /* the process of the other end or the root, plus 1; or 0 */
    uint8_t role;
    bool is_blocking;
};

/* The caller sets the first two, and the rest to zero. */
struct arrows {
    const struct trace *trace;
    const struct sieve *sieve;
    struct store *store;
    uint64_t *sends;        /* by process; later, those of all before it */
    uint64_t *numbered;     /* by thread: the records that have been asked for */
    struct tare_map ranks;  /* communicator, process -> its rank there */
    struct tare_map worlds; /* has the communicators that are an MPI_COMM_WORLD */
};

/* `ranks` stays empty unless it is asked for. */
struct edge_consumer arrows_consumer(struct arrows *arrows, bool with_ranks);

/* After the edges. */
void arrows_number(struct arrows *arrows);

/* Give it every event of NUMBERED_TYPES, in each thread's order. */
struct arrow_end arrows_next(struct arrows *arrows, uint32_t thread);
void arrows_free(struct arrows *arrows);
