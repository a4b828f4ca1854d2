#include "analysis/partitions/partitions.h"

#include <limits.h>

#include "analysis/partitions/transport.h"

enum {
    WORD_BYTES = sizeof(uint64_t),
    KEPT_WORDS = 4 << 20 /* a larger buffer is seldom needed again */
};

typedef ARRAY(uint64_t) word_buffer;

/* What each partition tells each other before the packets. */
struct exchange_header {
    uint64_t words, words_for_all;
    struct progress_of_partitions progress;
};

struct partitions partitions = {.count = 1};

static const struct transport *transport;
static ARRAY(word_buffer) outboxes; /* by partition */
static word_buffer for_all;         /* the packets to EVERY_PARTITION */
static word_buffer joined;          /* all outboxes in a row, during an exchange */
static word_buffer inbox;

void partitions_connect(const struct transport *chosen)
{
    transport = chosen;
    transport->start(&partitions.own, &partitions.count);
}

void partitions_leave(void)
{
    if (transport)
        transport->finish();
}

static void append(word_buffer *buffer, const void *packet, size_t size)
{
    size_t start = buffer->count;

    if (!size)
        return;
    GROW(buffer, start + packet_size(size) / WORD_BYTES);
    memcpy(buffer->items + start, packet, size);
}

void partitions_send(uint32_t to, const void *packet, size_t size)
{
    assert(to == EVERY_PARTITION || to < partitions.count);
    if (to == EVERY_PARTITION)
        append(&for_all, packet, size);
    else
        append(AT(&outboxes, to), packet, size);
}

static void empty(word_buffer *buffer)
{
    buffer->count = 0;
    if (buffer->capacity <= KEPT_WORDS)
        return;
    free(buffer->items);
    *buffer = (word_buffer){0};
}

static struct exchange_header *exchange_headers(struct progress_of_partitions *progress)
{
    struct exchange_header *sent = NEW(struct exchange_header, partitions.count);
    struct exchange_header *received = NEW(struct exchange_header, partitions.count);

    for (uint32_t i = 0; i < partitions.count; i++)
        sent[i] = (struct exchange_header){.words = outboxes.items[i].count,
                                           .words_for_all = for_all.count,
                                           .progress = *progress};
    transport->all_to_all(sent, received, sizeof *sent / WORD_BYTES);
    progress->error = 0;
    for (uint32_t i = 0; i < partitions.count; i++) {
        progress->earliest = fmin(progress->earliest, received[i].progress.earliest);
        if (!progress->error)
            progress->error = received[i].progress.error;
        progress->is_busy |= received[i].progress.is_busy;
    }
    free(sent);
    return received;
}

/* Adds room for the words of each partition to the inbox, and says where. */
static void make_room(const int *counts, int *starts)
{
    size_t end = inbox.count;

    for (uint32_t i = 0; i < partitions.count; i++) {
        starts[i] = (int)end;
        end += counts[i];
    }
    if (end > INT_MAX) /* 16 GiB */
        out_of_memory();
    GROW(&inbox, end);
}

static void exchange_packets(const struct exchange_header *headers)
{
    int *sent_words = NEW(int, partitions.count);
    int *sent_starts = NEW(int, partitions.count);
    int *received_words = NEW(int, partitions.count);
    int *received_starts = NEW(int, partitions.count);

    for (uint32_t i = 0; i < partitions.count; i++) {
        word_buffer *buffer = &outboxes.items[i];
        sent_starts[i] = (int)joined.count;
        sent_words[i] = (int)buffer->count;
        append(&joined, buffer->items, WORD_BYTES * buffer->count);
        empty(buffer);
        received_words[i] = (int)headers[i].words;
    }
    if (joined.count > INT_MAX || for_all.count > INT_MAX)
        out_of_memory();
    make_room(received_words, received_starts);
    transport->all_to_all_varying(joined.items, sent_words, sent_starts, inbox.items,
                                  received_words, received_starts);
    empty(&joined);

    size_t directed = inbox.count;
    for (uint32_t i = 0; i < partitions.count; i++)
        received_words[i] = (int)headers[i].words_for_all;
    make_room(received_words, received_starts);
    if (inbox.count > directed)
        transport->all_gather(for_all.items, (int)for_all.count, inbox.items, received_words,
                              received_starts);
    free(sent_words);
    free(sent_starts);
    free(received_words);
    free(received_starts);
}

struct packets partitions_exchange(struct progress_of_partitions *progress)
{
    struct progress_of_partitions unused = {0};

    if (!progress)
        progress = &unused;
    GROW(&outboxes, partitions.count);
    EACH (buffer, &outboxes)
        progress->is_busy |= buffer->count > 0;
    progress->is_busy |= for_all.count > 0;
    empty(&inbox);
    if (partitions.count == 1) {
        word_buffer sent = outboxes.items[0];
        outboxes.items[0] = inbox;
        inbox = sent;
        append(&inbox, for_all.items, WORD_BYTES * for_all.count);
    } else {
        struct exchange_header *headers = exchange_headers(progress);
        if (progress->is_busy)
            exchange_packets(headers);
        free(headers);
    }
    empty(&for_all);
    if (!inbox.count)
        return (struct packets){0};
    return (struct packets){(char *)inbox.items, (char *)(inbox.items + inbox.count)};
}

int partitions_agree(int error)
{
    struct progress_of_partitions progress = {.error = error};

    partitions_exchange(&progress);
    return progress.error;
}

double partitions_least(double value)
{
    struct progress_of_partitions progress = {.earliest = value};

    partitions_exchange(&progress);
    return progress.earliest;
}

void partitions_sum(uint64_t *numbers, size_t count)
{
    partitions_send(EVERY_PARTITION, numbers, count * sizeof *numbers);
    memset(numbers, 0, count * sizeof *numbers);
    struct packets received = partitions_exchange(NULL);
    for (const uint64_t *parts; (parts = packets_take(&received, count * sizeof *numbers));)
        for (size_t i = 0; i < count; i++)
            numbers[i] += parts[i];
}
