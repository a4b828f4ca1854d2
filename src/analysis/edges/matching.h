/* What the files of the MPI provider share. An operation passes through them in this order:
 *
 *   records.c      makes it from its rank's records
 *   pauses.c       accounts for those that passed while recording was off
 *   turns.c        holds it back while an earlier one that is open may take its turn
 *   channels.c     pairs a send with a receive, in the receiver's partition; or else
 *   collectives.c  brings the members of a collective together, in some partition
 *   calls.c        splits each call's wait among its operations, and gives their edges */
#pragma once

#include "analysis/edges/messages.h"
#include "analysis/edges/polls.h"
#include "analysis/lists.h"
#include "analysis/pass.h"
#include "analysis/pool.h"

enum {
    WAITS_BYTES = 64 << 10, /* MPI does not buffer this much for a receiver that is late */
    OVERDUE = 4096          /* later receives of its rank make an open one so */
};

struct operation {
    /* Among those that wait for their turn, and then in its channel. In a receive that is paired
     * while it is open, it is the send. */
    struct operation *next;
    struct call *call;
    struct rank *rank; /* NULL for the copy of another partition's send */
    struct point start, end, partner, partner_end;
    struct time_range receiver_stall; /* as in an edge; a receive has its own thread's */
    struct transfer transfer;
    uint64_t skipped; /* messages with its envelope that passed unrecorded just before it */
    union {
        struct {                       /* a receive */
            uint64_t pattern;          /* its peer and tag as they were posted */
            struct operation *probe;   /* that found its message */
            struct operation *blocked; /* the first of the receives that it holds back */
            struct operation *next_blocked;
        };
        struct trace_collective *member;   /* until it has ended */
        struct wait_group_name wait_group; /* after that */
        struct {                           /* a copy */
            struct operation *original;
            uint32_t partition;
        };
    };
    bool has_ended, is_cancelled;
    bool goes_ahead, is_paired;  /* while it is still open */
    bool may_race, is_uncertain; /* it may have taken an earlier message than the one it is given */
    bool lacks_partner, is_bound;
    uint8_t waiters; /* at its partner's wait group */
};

/* A call in which operations have ended. */
struct call {
    uint32_t unresolved; /* operations, and 1 while it lasts */
    uint32_t name, site;
    struct pool *pool;
    double begin, polls_since;
    struct polls *polls;                        /* that have led up to it, or NULL */
    struct operation *longest[WAIT_MPI_CAUSES]; /* the waits so far */
    double waited[WAIT_MPI_CAUSES];
};

struct caller {
    struct call *call;   /* made at its first completion */
    int64_t begin;       /* of the MPI call that it is in */
    uint32_t name;       /* of that, or TRACE_NO_NAME */
    uint32_t site;       /* as in an edge */
    uint32_t posted;     /* the request of a receive that it has posted in that, or 0 */
    bool has_received;   /* in that, anything but the end of a blocking send */
    int64_t polls_since; /* the end of the last such call */
    struct polls polls;
    struct time_range stall; /* the latest */
    uint64_t numbered;       /* events */
};

/* Where the messages to one rank of one job meet their receives. */
struct address {
    uint32_t job, partition;
    int32_t rank;
    uint32_t senders, receivers; /* its processes that may still bring any */
    struct lists channels;       /* envelope -> sends, or else receives */
};

/* A process of this partition. */
struct rank {
    uint32_t process, first_thread;
    uint64_t salt; /* makes the ids of its communicators differ from other jobs' */
    struct address *address;
    struct trace_cursor *cursor; /* NULL once it has ended */
    struct caller *callers;      /* by thread */
    int64_t time, time_before;   /* of its latest event, and of that before its latest batch */
    uint32_t backlog;            /* operations that have ended, and have given no edge yet */
    uint64_t sends, receives, polls;

    struct lists requests;      /* -> the operation that is open */
    struct lists held_sends;    /* envelope -> those that wait for their turn */
    struct lists held_receives; /* the same by pattern */
    uint32_t wildcards;         /* among those */
    ARRAY(struct operation *) untold_wildcards;
    struct lists probes;        /* envelope -> the one that awaits its receive */
    struct tare_map skipped[2]; /* envelope -> sends, receives */
    uint64_t paused_at;         /* `receives` at its latest pause */
    uint64_t next_check;        /* and when to look for those that have ended in one, or 0 */
    bool is_thinned, may_cancel;
    bool may_pause; /* a thread also notes the switch of --kinds, which never changes */
    bool may_skip;  /* messages, which then pass unrecorded */
    bool has_one_thread, has_racing_threads; /* the second once two have waited for one envelope */
};

/* From this collective on, those of its communicator have so many members in the trace. */
struct census_step {
    struct list_key collective;
    uint32_t members;
};

struct matching {
    struct trace *trace;
    const struct trace_clock *clocks;
    const struct edge_consumer *consumer;
    const struct order_consumer *order;
    struct message_counts counts;
    bool *is_call, *is_poll; /* by name */

    ARRAY(struct rank) ranks;
    ARRAY(struct address) addresses;
    struct tare_map address_numbers; /* job, rank -> index */
    bool has_new_ends;               /* since the channels were last swept */

    /* Collectives have their own, since they stay for long, and would push messages out of the
     * cache. */
    struct pool operations[2], calls[2], members;

    struct lists meetings; /* communicator, sequence -> struct meeting */
    uint64_t wait_groups;  /* that it has named */
    bool has_census;
    ARRAY(struct census_step) census;
};

enum packet_kind {
    PACKET_SEND,
    PACKET_RECEIVED,
    PACKET_ARRIVAL,
    PACKET_MEMBER,
    PACKET_MET,
    PACKET_ENDED
};

#define SEND_PACKET(to, kind, ...) (SEND_TO(to, (uint64_t){kind}), SEND_TO(to, __VA_ARGS__))

static inline uint64_t pattern_of(int32_t peer, int32_t tag)
{
    return (uint64_t)(uint32_t)peer << 32 | (uint32_t)tag;
}

static inline int32_t peer_in(uint64_t pattern)
{
    return (int32_t)(pattern >> 32);
}

static inline bool has_wildcard(uint64_t pattern)
{
    return peer_in(pattern) == TRACE_MPI_ANY || (int32_t)pattern == TRACE_MPI_ANY;
}

static inline struct list_key envelope_of(const struct operation *operation)
{
    const struct transfer *transfer = &operation->transfer;

    return (struct list_key){transfer->communicator, pattern_of(transfer->peer, transfer->tag)};
}

static inline void append_operation(struct list *list, struct operation *operation)
{
    operation->next = NULL;
    if (list->last)
        ((struct operation *)list->last)->next = operation;
    else
        list->first = operation;
    list->last = operation;
}

/* Returns the list's new first. Without one, the list is gone. */
static inline struct operation *drop_first(struct lists *lists, struct list *list)
{
    struct operation *next = ((struct operation *)list->first)->next;

    if (next)
        list->first = next;
    else
        list_remove(lists, list);
    return next;
}

static inline struct pool *pool_for(struct matching *matching, enum operation_kind kind)
{
    return &matching->operations[kind == OPERATION_COLLECTIVE];
}

static inline void operation_free(struct matching *matching, struct operation *ended)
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

void operation_give_up(struct matching *matching, struct operation *operation);

/* pauses.c */
void pause_begin(struct matching *matching, struct rank *rank);
void pauses_check(struct matching *matching, struct rank *rank);
void skipped_add(struct rank *rank, struct trace_skipped skipped, bool receives);

/* The messages that come just before this one. */
uint64_t skipped_take(const struct operation *operation);

/* turns.c */
void turn_take(struct matching *matching, struct rank *rank, struct operation *started);
void turn_end(struct matching *matching, struct operation *ended);
void turns_give_up_probes(struct matching *matching,
                          struct rank *rank); /* that no receive follows */

/* wildcards.c */
void wildcards_settle(struct matching *matching, struct rank *rank);

/* channels.c */
void addresses_find(struct matching *matching);
struct address *address_of(const struct matching *matching, const struct trace_process *process);
void channel_send(struct matching *matching, struct operation *send);
void channel_receive(struct matching *matching, struct operation *receive);
void channel_finish(struct matching *matching,
                    struct operation *ended); /* that was paired before */
void channels_tell_end(struct matching *matching, const struct address *address);
void channels_take(struct matching *matching, enum packet_kind kind, struct packets *received);

/* Gives up the operations whose partner can no longer come. */
void channels_sweep(struct matching *matching);

/* collectives.c */
void collective_join(struct matching *matching, struct operation *member);
void collectives_take(struct matching *matching, enum packet_kind kind, struct packets *received);

/* Ends those that have all the members that they will get, or all. */
void collectives_sweep(struct matching *matching, bool all);

/* census.c. Every partition calls it: reads how many members each collective has in the trace. */
int census_take(struct matching *matching);
uint32_t census_members(const struct matching *matching, struct list_key collective);

/* calls.c */
void call_add(struct matching *matching, struct caller *caller, struct operation *ended);
void call_end(struct matching *matching, struct caller *caller);

/* Its partner is known, or known to be missing. */
void operation_resolve(struct matching *matching, struct operation *operation);
void give_arrival(struct matching *matching, const struct arrival *arrival);
