/* Joins the MPI records of a trace into messages and collectives, in memory that grows with their
 * number: about 250 bytes a message. */
#pragma once

#include "analysis/pass.h"
#include "analysis/polls.h"
#include "format/mpi.h"

/* One record. It is absent if recording was off, the process was killed, or its file is missing. */
struct message_point {
    int64_t time;
    int64_t call; /* when the call that made it began */
    uint32_t thread;
    bool known;
    int64_t polls_since; /* the polls from then on have led up to it */
};

struct message {
    uint64_t communicator, bytes;
    int32_t sender, receiver, tag;
    uint8_t flags;  /* of the send, and REQUEST_CANCELLED */
    bool taken;     /* by a receive; `received` is still unknown if that was freed */
    bool uncertain; /* that receive may have taken an earlier one, as when threads race */
    struct message_point sent, send_done, posted, received, probed;
};

/* Whether it is known when it was sent and when it arrived. */
static inline bool is_matched(const struct message *message)
{
    return message->sent.known && message->received.known;
}

static inline bool is_cancelled(const struct message *message)
{
    return message->flags & REQUEST_CANCELLED;
}

/* Whether one of its ends is missing. */
static inline bool is_unmatched(const struct message *message)
{
    return !is_cancelled(message) && !(message->sent.known && message->taken);
}

struct member {
    uint32_t collective;
    uint32_t rank; /* in the communicator */
    bool is_root;
    uint64_t sent, received;
    struct message_point started, done;
};

struct collective {
    uint64_t communicator;
    uint32_t size, present; /* members, and those of them that are in the trace */
    int32_t root;           /* its process, or TRACE_MPI_ANY */
    enum trace_operation operation;
    enum trace_flow flow;
    bool blocking;
};

enum role_kind {
    ROLE_NONE,
    ROLE_SENT,
    ROLE_SEND_DONE,
    ROLE_POSTED,
    ROLE_RECEIVED,
    ROLE_PROBED,
    ROLE_STARTED,
    ROLE_DONE
};

/* What a record is, and of which message or member. */
struct record_role {
    enum role_kind kind;
    uint32_t index;
};

struct thread_roles {
    ARRAY(struct record_role) roles;
    size_t next;
    poll_runs polls;
};

/* All zero at first. */
struct exchange {
    ARRAY(struct message) messages;
    ARRAY(struct member) members;
    ARRAY(struct collective) collectives;
    ARRAY(struct thread_roles) threads;
    struct tare_map ranks; /* communicator, process -> its rank there */
    uint64_t unmatched, cancelled;
};

/* Reads nothing if the trace has no rank. It aligns the trace's clocks, as clocks.h describes. */
int exchange_read(struct exchange *exchange, struct trace *trace);
void exchange_free(struct exchange *exchange);

/* For one more pass over the trace: give it every event of MESSAGE_TYPES, in each thread's order.
 */
struct record_role exchange_next_role(struct exchange *exchange, const struct trace_event *event);

/* Whether others need this member's start, and whether it needs theirs. */
static inline bool member_gives(const struct collective *collective, const struct member *member)
{
    return collective->flow != FLOW_NONE &&
           (collective->flow != FLOW_ONE_TO_ALL || member->is_root);
}

static inline bool member_takes(const struct collective *collective, const struct member *member)
{
    return collective->flow != FLOW_NONE &&
           (collective->flow != FLOW_ALL_TO_ONE || member->is_root) &&
           (collective->flow != FLOW_PREFIX || member->rank);
}
