/* The processes that analyse one trace together, each its own partition. Unless partitions_join is
 * called, there is one. They work in turns: all post packets, and then all call
 * partitions_exchange. */
#pragma once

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
#define SEND_TO(to, ...) partitions_send(to, &(__VA_ARGS__), sizeof(__VA_ARGS__))

/* What each partition knows before an exchange, and all know after it. */
struct progress_of_partitions {
    double earliest; /* the least of them */
    int error;       /* that of the lowest partition that has one */
    bool is_busy;    /* if any is, or has posted a packet */
};

/* Packets by sender, and then in the order of posting; those to EVERY_PARTITION come after the
 * others. They last until the next exchange. */
struct packets {
    const char *next, *end;
};

/* `progress` may be NULL. */
struct packets partitions_exchange(struct progress_of_partitions *progress);

static inline size_t packet_size(size_t size)
{
    return (size + 7) / 8 * 8;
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

/* Copies it, since packets are aligned only to 8 bytes. */
static inline bool packets_copy(struct packets *received, void *packet, size_t size)
{
    const void *bytes = packets_take(received, size);

    return bytes && memcpy(packet, bytes, size);
}

#define NEXT_PACKET(received, type)                                                                \
    ((const type *)must((void *)packets_take(received, sizeof(type))))
#define TAKE(received, packet) packets_copy(received, packet, sizeof *(packet))

static inline void send_text(uint32_t to, const char *text)
{
    size_t size = strlen(text) + 1;

    SEND_TO(to, size);
    partitions_send(to, text, size);
}

static inline const char *take_text(struct packets *received)
{
    return must((void *)packets_take(received, *NEXT_PACKET(received, size_t)));
}

/* Each of these is an exchange, before which nothing has been posted. */
int partitions_agree(int error);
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

/* Rounds one process's part of a sum, so that the parts add up alike in any order. */
static inline long double summable(double part)
{
    return rint(part * 256) / 256;
}
