/* Lets several processes analyse one trace together, under --parallel. Each takes a partition: some
 * neighbouring processes of the trace. Unless partitions_join is called, there is one partition,
 * which has all. They work in rounds: each sends packets, which are only queued, and then all call
 * partitions_exchange, which delivers them.
 *
 * Ownership: a packet is copied when it is sent. Received packets last until the next exchange.
 * Threads: one only, since the queues are the process's. */
#pragma once

#include <assert.h>
#include <math.h>
#include <string.h>

#include "analysis/memory.h"

extern struct partitions {
    uint32_t own, count;
} partitions;

enum {
    ROOT = 0, /* the partition that writes the results */
    EVERY_PARTITION = INT32_MAX
};

static inline bool is_root(void)
{
    return partitions.own == ROOT;
}

/* launch.c: joins the others that a launcher has started, if any. A failure is logged. */
int partitions_join(void);
void partitions_leave(void);

struct transport;
void partitions_connect(const struct transport *transport);

/* `to` is a partition, this one included, or EVERY_PARTITION. */
void partitions_send(uint32_t to, const void *packet, size_t size);

/* Sends one object: a variable or a compound literal. */
#define SEND_TO(to, ...) partitions_send(to, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* What each partition knows before an exchange, and all know after it. */
struct progress_of_partitions {
    double earliest; /* the least of all partitions' */
    int error;       /* that of the lowest partition that has one */
    bool is_busy;    /* if any is, or has sent a packet */
};

/* Packets by sender, and then in the order of sending; those to EVERY_PARTITION come after the
 * others. */
struct packets {
    const char *next, *end;
};

/* `progress` may be NULL. */
struct packets partitions_exchange(struct progress_of_partitions *progress);

/* Each packet is padded to whole words. */
static inline size_t packet_size(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

/* The next packet, which has this size; or NULL after the last. */
static inline const void *packets_take(struct packets *received, size_t size)
{
    const char *packet = received->next;

    if (packet == received->end)
        return NULL;
    received->next += packet_size(size);
    return packet;
}

/* The same where an earlier packet has announced this one. */
static inline const void *packets_take_expected(struct packets *received, size_t size)
{
    const void *packet = packets_take(received, size);

    assert(packet);
    return packet;
}

/* Copies the next packet, since packets are aligned only to 8 bytes. False after the last. */
static inline bool packets_copy(struct packets *received, void *packet, size_t size)
{
    const void *bytes = packets_take(received, size);

    if (!bytes)
        return false;
    memcpy(packet, bytes, size);
    return true;
}

#define NEXT_PACKET(received, type) ((const type *)packets_take_expected(received, sizeof(type)))
#define TAKE(received, packet) packets_copy(received, packet, sizeof *(packet))

static inline void send_text(uint32_t to, const char *text)
{
    size_t size = strlen(text) + 1;

    SEND_TO(to, size);
    partitions_send(to, text, size);
}

static inline const char *take_text(struct packets *received)
{
    size_t size = *NEXT_PACKET(received, size_t);

    return packets_take_expected(received, size);
}

/* Each of the rest is an exchange of its own, so all call it, with no packet queued. */

/* The error of the lowest partition that has one, or 0. */
int partitions_agree(int error);

/* The least of all partitions' values. */
double partitions_least(double value);

/* Replaces each number by its sum over all partitions. */
void partitions_sum(uint64_t *numbers, size_t count);

/* Gives the root all items of an array, by partition, and leaves the others none. */
#define PARTITIONS_COLLECT(array)                                                                  \
    do {                                                                                           \
        if (partitions.count == 1)                                                                 \
            break;                                                                                 \
        EACH (item_, array)                                                                        \
            SEND_TO(ROOT, *item_);                                                                 \
        (array)->count = 0;                                                                        \
        for (struct packets received_ = partitions_exchange(NULL);                                 \
             received_.next != received_.end;)                                                     \
            packets_copy(&received_, PUSH(array), sizeof *(array)->items);                         \
    } while (0)

/* Rounds one process's part of a sum to a multiple of 1/256. Such parts add up exactly, and so give
 * the same sum in any order. */
static inline long double summable(double part)
{
    return rint(part * 256) / 256;
}
