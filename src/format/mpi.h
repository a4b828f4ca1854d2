/* The records of the MPI adapter. Each lies inside the region of the call that made it.
 *
 * A reader gives each operation one record where it starts, at the time of its call's begin, and
 * one where it completes, at the time of that call's end. `request` joins the two. It is
 * unique among a process's open operations, and each start of a persistent request has a new one.
 *
 *   send         TRACE_MPI_SEND        TRACE_MPI_DONE
 *   receive      TRACE_MPI_POST        TRACE_MPI_RECEIVE, or TRACE_MPI_DONE if it got nothing
 *   collective   TRACE_MPI_COLLECTIVE  TRACE_MPI_DONE
 *
 * A blocking one is stored as a single record with REQUEST_WHOLE: its send, receive or collective.
 *
 * A call's TRACE_CALLER has a name such as "MPI_Send solver+0x1a2b". A begin or a run of that name
 * stands for one of "MPI_Send", with that record.
 *
 * Peers and roots are ranks in MPI_COMM_WORLD. A communicator's id is the same on all its members.
 * Calls that move nothing, and messages to or from MPI_PROC_NULL, leave none.
 *
 * Ownership: it has only constants and layouts, and allocates nothing.
 * Threads: any. */
#pragma once

#include "format/format.h"

/* A property: the launcher's name of the job. Where a process has it, ids recur in other jobs. */
#define TRACE_MPI_JOB "job"

enum trace_mpi_type {
    TRACE_MPI_SEND = TRACE_MPI_FIRST, /* struct trace_message; flags: REQUEST_*, SEND_* */
    TRACE_MPI_POST,         /* struct trace_message, maybe with wildcards; flags: REQUEST_* */
    TRACE_MPI_RECEIVE,      /* the same; wildcards stay where MPI did not tell what arrived */
    TRACE_MPI_DONE,         /* uint32_t request; flags: REQUEST_* */
    TRACE_MPI_COLLECTIVE,   /* struct trace_collective; flags: REQUEST_* */
    TRACE_MPI_PROBE,        /* struct trace_envelope of a message that a probe has found */
    TRACE_MPI_SKIPPED,      /* struct trace_skipped; flags: SKIPPED_RECEIVES or 0 for sends */
    TRACE_MPI_COMMUNICATOR, /* struct trace_communicator, when the process joins it */
    TRACE_MPI_LAST = TRACE_MPI_COMMUNICATOR
};

enum {
    REQUEST_BLOCKING = 1,  /* starts and completes in one call */
    REQUEST_CANCELLED = 2, /* TRACE_MPI_DONE: nothing was transferred */
    REQUEST_ABANDONED = 4, /* freed or failed, so its true end is not known */
    SEND_SYNCHRONOUS = 8,  /* with none of these three, the send is in standard mode */
    SEND_BUFFERED = 16,
    SEND_READY = 32,
    REQUEST_COLLECTIVE = 64, /* TRACE_MPI_DONE: the request is a collective_request */
    REQUEST_WHOLE = 128,     /* it starts now, and completes as the innermost region ends */
    SKIPPED_RECEIVES = 1,
};

enum {
    TRACE_MPI_ANY = -1,    /* a wildcard for peer or tag; no root */
    TRACE_MPI_OUTSIDE = -2 /* a peer in another job */
};

struct __attribute__((packed)) trace_envelope {
    uint64_t communicator;
    int32_t peer, tag;
};

struct __attribute__((packed)) trace_message {
    uint32_t request;
    struct trace_envelope envelope;
    uint64_t bytes;
};

/* Messages that passed while recording was off. It precedes the next one with that envelope. */
struct __attribute__((packed)) trace_skipped {
    struct trace_envelope envelope;
    uint64_t count;
};

/* An intercommunicator counts as one group: first the side whose rank 0 is lower in the world. */
struct __attribute__((packed)) trace_communicator {
    uint64_t id;
    uint32_t rank, size;
};

enum trace_operation {
    COLLECTIVE_BARRIER,
    COLLECTIVE_BCAST,
    COLLECTIVE_GATHER,
    COLLECTIVE_GATHERV,
    COLLECTIVE_SCATTER,
    COLLECTIVE_SCATTERV,
    COLLECTIVE_ALLGATHER,
    COLLECTIVE_ALLGATHERV,
    COLLECTIVE_ALLTOALL,
    COLLECTIVE_ALLTOALLV,
    COLLECTIVE_ALLTOALLW,
    COLLECTIVE_ALLREDUCE,
    COLLECTIVE_REDUCE,
    COLLECTIVE_REDUCE_SCATTER,
    COLLECTIVE_REDUCE_SCATTER_BLOCK,
    COLLECTIVE_SCAN,
    COLLECTIVE_EXSCAN,
    COLLECTIVE_CREATE, /* of a communicator, on its parent or else on itself */
    COLLECTIVE_INIT,
    COLLECTIVE_FINALIZE,
};

/* Whose start a member needs before it can complete. MPI may skip the wait if no data moves. */
enum trace_flow {
    FLOW_NONE, /* not known, as on an intercommunicator */
    FLOW_ALL_TO_ALL,
    FLOW_ONE_TO_ALL,
    FLOW_ALL_TO_ONE,
    FLOW_PREFIX, /* each needs the lower ranks of the communicator */
};

/* The calls with one communicator and one `sequence` belong together. */
struct __attribute__((packed)) trace_collective {
    uint32_t sequence;
    struct trace_communicator communicator;
    int32_t root;
    uint16_t operation, flow;
    uint64_t sent, received; /* bytes that this member's buffers give and take */
};

static inline uint32_t collective_request(struct trace_collective collective)
{
    return (uint32_t)collective.communicator.id + collective.sequence;
}
