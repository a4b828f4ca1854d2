/* An edge says that one operation of a thread, such as a receive or a barrier, needed an event of
 * another thread, its partner, and how much time it lost until that came. Each provider turns one
 * kind of input into edges: messages.h for MPI, teams.h for OpenMP, threads.h for POSIX threads,
 * and compensate/dump for the text of pj_dump. Consumers, such as the sums of waits, compensation
 * and the exports' arrows, take them as they are and pair nothing themselves.
 *
 * Ownership: an edge or an arrival is the provider's, and lasts only for the consumer's call.
 * Threads: a provider calls its consumer on the thread that has called it. */
#pragma once

#include "format/reader.h"

enum wait_cause {
    WAIT_LATE_SENDER, /* where one call waits for several of these three, an earlier one counts */
    WAIT_COLLECTIVE,
    WAIT_LATE_RECEIVER,
    WAIT_MPI_CAUSES,
    WAIT_FORK = WAIT_MPI_CAUSES, /* a team's member starts when its master has forked */
    WAIT_BARRIER,
    WAIT_OTHER, /* for a lock or an ordered section of OpenMP; the partner is a guess */
    WAIT_TASKS, /* for OpenMP's tasks; the partner is a guess too */
    WAIT_START, /* a POSIX thread starts when another has created it */
    WAIT_JOIN,
    WAIT_MUTEX, /* or a read-write lock */
    WAIT_CONDITION,
    WAIT_THREAD_BARRIER
};

/* An event of one thread. */
struct point {
    double time;
    uint64_t id; /* 0 if it is not known */
};

/* A provider numbers each thread's events from 1. */
static inline struct point point_at(double time, uint32_t thread, uint64_t number)
{
    return (struct point){time, number << TRACE_THREAD_BITS | thread};
}

static inline bool is_known(struct point point)
{
    return point.id;
}

static inline uint32_t thread_of(struct point point)
{
    return point.id % (1 << TRACE_THREAD_BITS);
}

static inline uint64_t number_of(struct point point)
{
    return point.id >> TRACE_THREAD_BITS;
}

struct time_range {
    double from, until;
};

/* A wait group joins those who wait for the same events, so that a collective needs only one edge
 * for each member. Each such event is an arrival at the group, which opens once all have come. One
 * partition keeps the group. */
struct wait_group_name {
    uint64_t key;
    uint32_t partition;
};

enum wait_group_kind {
    WAIT_GROUP_AT_POINT,
    WAIT_GROUP_OF_COLLECTIVE,
    WAIT_GROUP_OF_TEAM,
    WAIT_GROUP_OF_SPAN
};

enum {
    WAIT_GROUP_KIND_BITS = 2
};

/* The owner is a thread, a process or a partition, by the kind, and numbers its groups. */
static inline uint64_t wait_group_key(enum wait_group_kind kind, uint32_t owner, uint64_t number)
{
    return (number << TRACE_THREAD_BITS | owner) << WAIT_GROUP_KIND_BITS | kind;
}

static inline uint32_t wait_group_owner(uint64_t key)
{
    return (key >> WAIT_GROUP_KIND_BITS) % (1 << TRACE_THREAD_BITS);
}

/* An event that others wait for. */
struct arrival {
    struct point point;
    struct wait_group_name wait_group;

    /* For a team these two are not known beforehand, and are 0. Its group waits for all that have
     * arrived so far, and lasts until the edge that `is_last`. */
    uint32_t arrivals_needed; /* the arrivals that open the wait group */
    uint32_t waiters;         /* the edges that pass it */
    bool opens_next; /* the group's opening is an arrival at the group with the next number */
};

static inline uint64_t next_wait_group_key(uint64_t key)
{
    return key + wait_group_key(0, 0, 1);
}

enum operation_kind {
    OPERATION_SEND,
    OPERATION_RECEIVE,
    OPERATION_PROBE,
    OPERATION_COLLECTIVE
};

/* What an MPI edge was about. Both edges of a message have the sender's `bytes` and `ordinal`. */
struct transfer {
    uint64_t communicator; /* differs between jobs */
    uint64_t bytes;
    uint64_t ordinal;   /* among the sends of the sender's process, from 0 */
    int32_t rank, peer; /* in MPI_COMM_WORLD; the peer of a collective is its root */
    int32_t tag;
    uint32_t root;      /* of a collective: its process + 1, or 0 */
    uint8_t collective; /* enum trace_operation */
    uint8_t kind;       /* enum operation_kind */
    uint8_t flags;      /* those of its first record */
};

/* Ranks start and stop when their launcher lets them, which is not the program's doing. */
static inline bool is_start_or_stop(const struct transfer *transfer)
{
    return transfer->kind == OPERATION_COLLECTIVE &&
           (transfer->collective == COLLECTIVE_INIT || transfer->collective == COLLECTIVE_FINALIZE);
}

/* One operation of one thread: the waiter. A point is not known if recording was off, the process
 * was killed, or the operation was abandoned. */
struct edge {
    struct point start, end;
    struct point partner;     /* the last event of another thread that it needed */
    struct point partner_end; /* of a send's receive; in pj_dump's text, also the other way */
    double since;             /* the begin of the call in which it ended */
    double lost;              /* until the partner came; no time is in two edges */
    enum wait_cause cause;
    uint32_t name;      /* of the call or the construct, or TRACE_NO_NAME */
    bool lacks_partner; /* a partner is missing or unknown, so more may have been lost */
    bool is_bound;      /* it cannot end before `wait_group` opens */
    struct wait_group_name wait_group;

    /* Only of MPI. */
    struct transfer transfer;
    uint32_t site;   /* with `needs_sites`, the name of the call's site if known; else `name` */
    bool was_probed; /* so the probe has waited, and not this receive */
    struct time_range receiver_stall; /* of a send: the latest before its receive ended */

    /* A poll is a test or a probe that has found nothing. Those between these two times belong to
     * `lost`, and the first of them is no earlier than `poll`. */
    struct point poll;
    double polled_from, polled_until;

    /* Not of MPI. `waited` is all its time but for the tasks that it ran. That and `lost` are
     * weighted under a budget, and NAN if a task may have been left out. */
    double waited;
    uint32_t members; /* of its team, at a fork or a barrier */
    bool is_last;     /* no other edge passes its wait group after it */
};

/* Why a process has waits that are in no edge. */
enum gap {
    GAP_SILENCE,    /* a pause, dropped events, or the end of the recording inside a call */
    GAP_THINNING,   /* calls were left out of the trace to keep it small */
    GAP_COLLECTIVES /* calls that involve other ranks, and are only regions */
};

/* Any function may be NULL, but `arrival` needs `edge`. Each is called in the partition of the
 * thread that it concerns. */
struct edge_consumer {
    void *context;
    void (*restart)(void *context); /* the edges start, maybe again and with other times */
    void (*edge)(void *context, const struct edge *edge);
    void (*arrival)(void *context, const struct arrival *arrival);
    void (*gap)(void *context, uint32_t process, enum gap gap);
    void (*joined)(void *context, uint32_t process, struct trace_communicator communicator);
    bool needs_sites; /* which makes the reading slower */
};
