#include "analysis/partitions/partitions.h"

#include <limits.h>

#include "analysis/partitions/transport.h"

enum {
    KEPT_WORDS = 4 << 20 /* a larger buffer is seldom needed again */
};

typedef ARRAY(uint64_t) words;

/* What each partition tells each other before the packets. */
struct notice {
    uint64_t words, words_for_all;
    struct progress_of_partitions progress;
};

struct partitions partitions = {.count = 1};

static const struct transport *transport;
static ARRAY(words) outboxes;
static words for_all, inbox, joined;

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

static void append(words *box, const void *packet, size_t size)
{
    size_t start = box->count;

    if (!size)
        return;
    AT(box, start + packet_size(size) / 8 - 1);
    memcpy(box->items + start, packet, size);
}

void partitions_send(uint32_t to, const void *packet, size_t size)
{
    append(to != EVERY_PARTITION ? AT(&outboxes, to) : &for_all, packet, size);
}

static void empty(words *box)
{
    box->count = 0;
    if (box->capacity <= KEPT_WORDS)
        return;
    free(box->items);
    *box = (words){0};
}

static struct notice *swap_notices(struct progress_of_partitions *progress)
{
    struct notice *sent = NEW(struct notice, partitions.count),
                  *received = NEW(struct notice, partitions.count);

    for (uint32_t i = 0; i < partitions.count; i++)
        sent[i] = (struct notice){outboxes.items[i].count, for_all.count, *progress};
    transport->swap_equal(sent, received, sizeof *sent / 8);
    progress->error = 0;
    for (uint32_t i = 0; i < partitions.count; i++) {
        progress->earliest = fmin(progress->earliest, received[i].progress.earliest);
        progress->error = progress->error ? progress->error : received[i].progress.error;
        progress->is_busy |= received[i].progress.is_busy;
    }
    free(sent);
    return received;
}

/* Adds room for the words of each partition to the inbox, and says where. */
static void make_room(const int *counts, int *starts)
{
    size_t end = inbox.count;

    for (uint32_t i = 0; i < partitions.count; end += counts[i++])
        starts[i] = (int)end;
    if (end > INT_MAX) /* 16 GiB */
        out_of_memory();
    if (end)
        AT(&inbox, end - 1);
}

static void swap_packets(const struct notice *notices)
{
    int *sent_words = NEW(int, 4 * partitions.count), *sent_starts = sent_words + partitions.count,
        *received_words = sent_starts + partitions.count,
        *received_starts = received_words + partitions.count;

    for (uint32_t i = 0; i < partitions.count; i++) {
        words *box = &outboxes.items[i];
        sent_starts[i] = (int)joined.count;
        sent_words[i] = (int)box->count;
        append(&joined, box->items, 8 * box->count);
        empty(box);
        received_words[i] = (int)notices[i].words;
    }
    if (joined.count > INT_MAX || for_all.count > INT_MAX)
        out_of_memory();
    make_room(received_words, received_starts);
    transport->swap(joined.items, sent_words, sent_starts, inbox.items, received_words,
                    received_starts);
    empty(&joined);

    size_t directed = inbox.count;
    for (uint32_t i = 0; i < partitions.count; i++)
        received_words[i] = (int)notices[i].words_for_all;
    make_room(received_words, received_starts);
    if (inbox.count > directed)
        transport->spread(for_all.items, (int)for_all.count, inbox.items, received_words,
                          received_starts);
    free(sent_words);
}

struct packets partitions_exchange(struct progress_of_partitions *progress)
{
    struct progress_of_partitions unused = {0};

    progress = progress ? progress : &unused;
    AT(&outboxes, partitions.count - 1);
    EACH (box, &outboxes)
        progress->is_busy |= box->count > 0;
    progress->is_busy |= for_all.count > 0;
    empty(&inbox);
    if (partitions.count == 1) {
        words posted = outboxes.items[0];
        outboxes.items[0] = inbox;
        inbox = posted;
        append(&inbox, for_all.items, 8 * for_all.count);
    } else {
        struct notice *notices = swap_notices(progress);
        if (progress->is_busy)
            swap_packets(notices);
        free(notices);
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

void partitions_sum(uint64_t *numbers, size_t count)
{
    partitions_send(EVERY_PARTITION, numbers, count * sizeof *numbers);
    memset(numbers, 0, count * sizeof *numbers);
    struct packets received = partitions_exchange(NULL);
    for (const uint64_t *parts; (parts = packets_take(&received, count * sizeof *numbers));)
        for (size_t i = 0; i < count; i++)
            numbers[i] += parts[i];
}
