/* The messages and collectives of an export. A viewer draws a message as an arrow, so it is
 * exported only if both its ends are. The edges of MPI say which records belong together, but
 * come in no fixed order. So this stores what each record is, until the records are exported in
 * order.
 *
 * Ownership: arrows_free releases all. The trace and the subset are the caller's.
 * Threads: one at a time. */
#pragma once

#include "analysis/edges/messages.h"
#include "analysis/export/filter.h"
#include "analysis/store.h"

enum arrow_role {
    ARROW_NONE, /* the record is left out */
    ARROW_SENT,
    ARROW_SEND_DONE,
    ARROW_POSTED,
    ARROW_RECEIVED,
    ARROW_COLLECTIVE_STARTED,
    ARROW_COLLECTIVE_DONE
};

/* One end of a message, or one member of a collective. */
struct arrow_end {
    union {
        uint64_t
            message; /* its number in the trace, from 0; in the store, among those of its sender */
        uint64_t start_id; /* of a collective: the point at which this member has started it */
    };
    uint64_t communicator, bytes;
    int32_t peer, tag;
    uint32_t sender; /* process */
    uint32_t other;  /* the process of the other end or the root, plus 1; or 0 */
    uint8_t role;    /* enum arrow_role */
    bool is_blocking;
};

static inline bool is_of_collective(const struct arrow_end *end)
{
    return end->role == ARROW_COLLECTIVE_STARTED || end->role == ARROW_COLLECTIVE_DONE;
}

/* The caller sets `trace` and `subset`, and the rest to zero. */
struct arrows {
    const struct trace *trace;
    const struct trace_subset *subset;
    struct store *store;
    uint64_t *sends;         /* by process: how many it has */
    uint64_t *first_message; /* by process: the sends of all before it */
    uint64_t *numbered;      /* by thread: the records that have been asked for */
    struct tare_map ranks;   /* communicator, process -> its rank there */
    struct tare_map worlds;  /* has the communicators that are an MPI_COMM_WORLD */
};

/* `ranks` stays empty unless it is asked for. */
struct edge_consumer arrows_consumer(struct arrows *arrows, bool with_ranks);

/* Numbers the messages. Call it after the edges. */
void arrows_number(struct arrows *arrows);

/* Give it every event of NUMBERED_TYPES, in each thread's order. */
struct arrow_end arrows_next(struct arrows *arrows, uint32_t thread);
void arrows_free(struct arrows *arrows);
