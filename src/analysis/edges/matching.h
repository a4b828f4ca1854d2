/* What the files that make the edges of MPI have in common. An operation is a send, a receive, a
 * probe, or one member's part in a collective. A message's envelope is its communicator, peer and
 * tag. An operation passes through the files in this order:
 *
 *   records.c      makes it from its rank's records
 *   pauses.c       accounts for the messages that passed while recording was off
 *   turns.c        delays it while an earlier open one may still get the same partner
 *   channels.c     pairs a send with a receive, in the receiver's partition; or else
 *   collectives.c  brings the members of a collective together, in some partition
 *   calls.c        splits each call's wait among its operations, and gives their edges
 *
 * Ownership: messages_read owns all of this. An operation goes back to its pool when its edge is
 * given, and a call with its last operation.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "analysis/edges/messages.h"
#include "analysis/edges/polls.h"
#include "analysis/lists.h"
#include "analysis/pass.h"
#include "analysis/pool.h"

enum {
    UNBUFFERED_BYTES = 64 << 10, /* MPI does not buffer this much for a receiver that is late */
    OVERDUE_RECEIVES = 4096      /* an open receive is overdue after so many later ones */
};

struct mpi_operation {
    union {
        struct mpi_operation *next; /* among those that await their turn, and then in its channel */
        struct mpi_operation *paired_send; /* of a receive that `is_paired`; NULL if it has none */
    };
    struct completing_call *call; /* in which it has ended, or NULL */
    struct rank *rank;            /* NULL for the copy of another partition's send */
    struct point start, end, partner, partner_end;
    struct time_range receiver_stall; /* as in an edge; a receive has its own thread's */
    struct transfer transfer;
    uint64_t skipped; /* messages with its envelope that passed unrecorded just before it */
    union {
        struct {                           /* a receive */
            uint64_t pattern;              /* its peer and tag as they were posted */
            struct mpi_operation *probe;   /* that found its message */
            struct mpi_operation *blocked; /* the first of the receives that it delays */
            struct mpi_operation *next_blocked;
        };
        struct trace_collective *member;   /* a collective, until it has ended */
        struct wait_group_name wait_group; /* after that */
        struct {                           /* a copy */
            struct mpi_operation *original;
            uint32_t partition;
        };
    };
    bool has_ended, is_cancelled;
    bool is_passed_on; /* to its channel, while it was still open */
    bool is_paired;    /* there, while it was still open */
    bool may_race;     /* another thread had a receive with its pattern open when it was posted */
    bool is_uncertain; /* it may have taken an earlier message than the one it is given */
    bool lacks_partner, is_bound; /* as in an edge */
    uint8_t waiters;              /* at its partner's wait group */
};

/* An MPI call in which operations have ended. */
struct completing_call {
    uint32_t unresolved; /* its operations whose partner is not settled, plus 1 until it returns */
    uint32_t name, site;
    struct pool *pool; /* that it came from */
    double begin, polls_since;
    struct poll_history *polls;                     /* that have led up to it, or NULL */
    struct mpi_operation *longest[WAIT_MPI_CAUSES]; /* the longest wait of each cause so far */
    double waited[WAIT_MPI_CAUSES];
};

/* One thread of a rank. */
struct calling_thread {
    struct completing_call *call; /* made at its first completion */
    int64_t begin;                /* of the MPI call that it is in */
    uint32_t name;                /* of that, or TRACE_NO_NAME */
    uint32_t site;                /* as in an edge */
    uint32_t posted;              /* the request of a receive that it has posted in that, or 0 */
    bool has_received;            /* in that, something has ended which polls may have been for */
    int64_t polls_since;          /* the end of the last such call */
    struct poll_history polls;
    struct time_range stall; /* the latest */
    uint64_t numbered;       /* its events of NUMBERED_TYPES so far */
};

/* Where the messages to one rank of one job meet their receives. */
struct endpoint {
    uint32_t job, partition;
    int32_t rank;
    uint32_t senders, receivers; /* its processes that may still bring sends, or receives */
    struct lists channels;       /* envelope -> sends, or else receives */
};

/* A process of this partition. */
struct rank {
    uint32_t process, first_thread;
    uint64_t salt; /* makes the ids of its communicators differ from other jobs' */
    struct endpoint *endpoint;
    struct trace_cursor *cursor;     /* NULL once it has ended */
    struct calling_thread *callers;  /* by thread */
    int64_t time, time_before;       /* of its latest event, and of that before its latest batch */
    uint32_t backlog;                /* operations that have ended, and have given no edge yet */
    uint64_t sends, receives, polls; /* so far; probes count as receives */

    struct lists requests;        /* request, its kind -> the operation that is open */
    struct lists queued_sends;    /* envelope -> those that wait for their turn */
    struct lists queued_receives; /* the same by pattern */
    uint32_t wildcards;           /* among those */
    ARRAY(struct mpi_operation *) unsettled_wildcards; /* see wildcards.c */
    struct lists probes; /* envelope -> the one that awaits its receive */

    /* Envelope -> the messages that have passed unrecorded since the last recorded one. */
    struct tare_map skipped_sends, skipped_receives;
    uint64_t paused_at;  /* `receives` at its latest pause */
    uint64_t next_check; /* `receives` at which pauses_check is due, or 0 */
    bool is_thinned, may_cancel;
    bool may_pause; /* else a TRACE_PAUSED only tells of --kinds, which left MPI on throughout */
    bool may_skip;  /* messages, which then pass unrecorded */
    bool has_one_thread;
    bool has_racing_threads; /* two have waited for one envelope at once */
};

/* From this collective on, those of its communicator have so many members in the trace. */
struct member_count {
    struct list_key collective;
    uint32_t members;
};

struct operation_pools {
    struct pool operations, calls;
};

/* The state of messages_read. */
struct matching {
    struct trace *trace;
    const struct trace_clock *clocks;
    const struct edge_consumer *consumer;
    const struct order_consumer *order;
    struct message_counts counts;
    bool *is_call, *is_poll; /* by name */

    ARRAY(struct rank) ranks;
    ARRAY(struct endpoint) endpoints;
    struct tare_map endpoint_numbers; /* job, rank -> index */
    bool has_new_ends;                /* a rank has ended since channels_sweep last ran */

    /* Collectives have their own, since they stay for long, and would push messages out of the
     * cache. */
    struct operation_pools for_messages, for_collectives;
    struct pool members; /* struct trace_collective */

    struct lists open_collectives; /* communicator, sequence -> struct open_collective */
    uint64_t wait_groups;          /* that it has named */
    bool has_member_counts;
    ARRAY(struct member_count) member_counts;
};

enum packet_kind {
    PACKET_SEND,     /* to the receiver's partition */
    PACKET_RECEIVED, /* the answer to that */
    PACKET_ARRIVAL,  /* to the partition of the thread that has arrived */
    PACKET_MEMBER,   /* to the partition that brings its collective together */
    PACKET_OUTCOME,  /* the answer to that */
    PACKET_ENDED     /* to all: a process has no more sends */
};

#define SEND_PACKET(to, kind, ...)                                                                 \
    do {                                                                                           \
        SEND_TO(to, (uint64_t){kind});                                                             \
        SEND_TO(to, __VA_ARGS__);                                                                  \
    } while (0)

/* A peer and a tag in one number. Either may be the wildcard TRACE_MPI_ANY. */
static inline uint64_t pattern_of(int32_t peer, int32_t tag)
{
    return (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag;
}

static inline int32_t peer_in(uint64_t pattern)
{
    return (int32_t)(pattern >> 32);
}

static inline int32_t tag_in(uint64_t pattern)
{
    return (int32_t)pattern;
}

static inline bool has_wildcard(uint64_t pattern)
{
    return peer_in(pattern) == TRACE_MPI_ANY || tag_in(pattern) == TRACE_MPI_ANY;
}

/* The key's `a` is the communicator, and its `b` the pattern. */
static inline struct list_key envelope_of(const struct mpi_operation *operation)
{
    const struct transfer *transfer = &operation->transfer;

    return (struct list_key){transfer->communicator, pattern_of(transfer->peer, transfer->tag)};
}

static inline void append_operation(struct list *list, struct mpi_operation *operation)
{
    operation->next = NULL;
    if (list->last)
        ((struct mpi_operation *)list->last)->next = operation;
    else
        list->first = operation;
    list->last = operation;
}

/* Returns the list's new first. Without one, the list is gone. */
static inline struct mpi_operation *drop_first(struct lists *lists, struct list *list)
{
    struct mpi_operation *next = ((struct mpi_operation *)list->first)->next;

    if (next)
        list->first = next;
    else
        list_remove(lists, list);
    return next;
}

static inline struct operation_pools *pools_for(struct matching *matching, enum operation_kind kind)
{
    return kind == OPERATION_COLLECTIVE ? &matching->for_collectives : &matching->for_messages;
}

static inline struct pool *pool_for(struct matching *matching, enum operation_kind kind)
{
    return &pools_for(matching, kind)->operations;
}

static inline void operation_free(struct matching *matching, struct mpi_operation *ended)
{
    ended->rank->backlog--;
    pool_give(pool_for(matching, ended->transfer.kind), ended);
}

static inline void give_gap(const struct matching *matching, const struct rank *rank, enum gap gap)
{
    if (matching->consumer->gap)
        matching->consumer->gap(matching->consumer->context, rank->process, gap);
}

/* records.c. Returns 1 while the rank has more events, or 0, or an error. */
int rank_read(struct matching *matching, struct rank *rank, uint32_t events);
void rank_end(struct matching *matching, struct rank *rank);
uint64_t salt_of(const struct trace_process *process);

void operation_give_up(struct matching *matching, struct mpi_operation *operation);

/* pauses.c */
void pause_begin(struct matching *matching, struct rank *rank);
void pauses_check(struct matching *matching, struct rank *rank);
void skipped_add(struct rank *rank, struct trace_skipped skipped, bool receives);

/* The messages that come just before this one. */
uint64_t skipped_take(const struct mpi_operation *operation);

/* turns.c */

/* Every send, receive and probe is given to both, at its start and at its end, unless it
 * `is_passed_on` by then. */
void turn_take(struct matching *matching, struct rank *rank, struct mpi_operation *started);
void turn_end(struct matching *matching, struct mpi_operation *ended);

/* Resolves the probes that no receive has followed. */
void turns_give_up_probes(struct matching *matching, struct rank *rank);

/* wildcards.c */
void wildcards_settle(struct matching *matching, struct rank *rank);

/* channels.c */
void endpoints_find(struct matching *matching);
struct endpoint *endpoint_of(const struct matching *matching, const struct trace_process *process);
void channel_send(struct matching *matching, struct mpi_operation *send);
void channel_receive(struct matching *matching, struct mpi_operation *receive);
void channels_tell_end(struct matching *matching, const struct endpoint *endpoint);
void channels_take(struct matching *matching, enum packet_kind kind, struct packets *received);

/* For one that was paired while it was open. */
void channel_finish(struct matching *matching, struct mpi_operation *ended);

/* Gives up the operations whose partner can no longer come. */
void channels_sweep(struct matching *matching);

/* collectives.c */
void collective_join(struct matching *matching, struct mpi_operation *member);
void collectives_take(struct matching *matching, enum packet_kind kind, struct packets *received);

/* Ends those that have all the members that they will get, or all. */
void collectives_sweep(struct matching *matching, bool all);

/* member_counts.c. Every partition calls the first. It reads how many members each collective has
 * in the trace. */
int member_counts_read(struct matching *matching);
uint32_t members_in_trace(const struct matching *matching, struct list_key collective);

/* calls.c */
void call_add(struct matching *matching, struct calling_thread *caller,
              struct mpi_operation *ended);
void call_end(struct matching *matching, struct calling_thread *caller);

/* Its partner is known, or known to be missing. */
void operation_resolve(struct matching *matching, struct mpi_operation *operation);
void give_arrival(struct matching *matching, const struct arrival *arrival);
