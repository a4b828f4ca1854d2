/* Pairs sends with receives, for messages.c. MPI keeps the order of messages with one envelope, so
 * its n-th send meets its n-th posted receive. */
#pragma once

#include "analysis/messages.h"

/* The messages with one envelope. */
struct channel {
    uint64_t communicator;
    int32_t sender, receiver, tag;
    uint32_t sibling; /* index + 1 of another with this communicator and receiver */
    uint64_t skipped_sends, skipped_receives; /* since the last that was recorded */
    uint64_t sends, receives;
    int64_t spare;           /* sends for which no receive names this envelope */
    uint32_t probe;          /* index + 1 */
    uint32_t thread;         /* of the latest receipt that was paired */
    int64_t end, others_end; /* by when those have ended: all, and all of other threads */
};

struct send {
    uint32_t channel;
    uint64_t skipped; /* just before it */
};

/* A receive or a probe, until its send is known. */
struct receipt {
    uint64_t bytes, skipped;
    uint32_t channel, probe;
    struct message_point posted, received;
    bool ended;       /* with a message, though `received` is unknown if it was abandoned */
    uint32_t matched; /* index + 1 of its message */
};

/* All zero at first. */
struct pairing {
    ARRAY(struct channel) channels;
    ARRAY(struct send) sends;       /* one for each of the exchange's messages */
    ARRAY(struct receipt) receipts; /* in the order of posting */
    struct tare_map channel_numbers;
    struct tare_map siblings; /* communicator, receiver -> channel + 1 */
    struct tare_map ordinals; /* channel, ordinal of a send -> message + 1 */
};

uint32_t pairing_channel(struct pairing *pairing, struct trace_envelope envelope, int32_t sender,
                         int32_t receiver);

/* Gives each receipt its message, which is new if its send is not in the trace. */
void pairing_finish(struct pairing *pairing, struct exchange *exchange);

void pairing_free(struct pairing *pairing);
