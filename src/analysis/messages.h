/* Joins the MPI records of a trace into messages, collectives and waits, in one pass whose memory
 * follows what is in flight. A function that fails has logged the cause. */
#pragma once

#include "format/mpi.h"
#include "format/reader.h"

#define MESSAGE_TYPES (TRACE_TYPE(TRACE_MPI_LAST + 1) - TRACE_TYPE(TRACE_MPI_FIRST))

/* One record. It is absent if recording was off, the process was killed, or its file is missing. */
struct message_point {
    bool known;
    uint32_t thread;
    uint64_t ordinal; /* how many events of MESSAGE_TYPES precede it on its thread */
    int64_t time;
};

/* It is matched if `sent` and `received` are both known. Then neither `received` nor `probed` is
 * before `sent`: a time that the clocks put earlier is raised. */
struct message {
    uint64_t communicator, bytes;
    int32_t sender, receiver, tag;
    unsigned flags;                        /* of the send: REQUEST_BLOCKING, SEND_* */
    struct message_point sent, send_done;  /* TRACE_MPI_SEND, TRACE_MPI_DONE */
    struct message_point posted, received; /* TRACE_MPI_POST, TRACE_MPI_RECEIVE */
    struct message_point probed;           /* the first TRACE_MPI_PROBE that found it */
    int64_t raised;                        /* by how much `received` was raised */
};

struct collective_member {
    int32_t world_rank;
    uint32_t rank; /* in the communicator */
    uint64_t sent, received;
    struct message_point started, done; /* TRACE_MPI_COLLECTIVE, TRACE_MPI_DONE */
};

struct collective {
    uint64_t communicator;
    enum trace_operation operation;
    enum trace_flow flow;
    int32_t root;   /* a world rank, or TRACE_MPI_ANY */
    unsigned flags; /* REQUEST_BLOCKING */
    uint32_t size;
    ARRAY(struct collective_member) members; /* by rank; fewer than `size` if some are absent */
};

enum wait_cause {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_COLLECTIVE,
    WAIT_CAUSES
};

/* The start of one call, until the last partner that it needed had started. */
struct message_wait {
    uint32_t thread, name;
    enum wait_cause cause;
    int64_t begin, end;
};

/* Each is called once all its parts are known, which is not in time order. Any may be NULL. A
 * negative result ends the pass, and is its result. */
struct message_visitor {
    void *context;
    int (*message)(void *context, const struct message *message);
    int (*collective)(void *context, const struct collective *collective);
    int (*wait)(void *context, const struct message_wait *wait);
};

/* Reads nothing if the trace has no rank. */
int messages_match(struct trace *trace, const struct message_visitor *visitor);

/* Call it right after trace_open. Where measured clocks still let a message arrive before it is
 * sent, it moves whole nodes by the least that prevents it. Reads nothing if there is one clock. */
int messages_align(struct trace *trace);
