#include "analysis/pairing.h"

#include <sys/param.h>

uint32_t pairing_channel(struct pairing *pairing, struct trace_envelope envelope, int32_t sender,
                         int32_t receiver)
{
    uint64_t *number =
        map_at(&pairing->channel_numbers,
               envelope.communicator + (uint32_t)envelope.tag * UINT64_C(0x9e3779b97f4a7c15),
               (uint64_t)(uint32_t)sender << 32 | (uint32_t)receiver);

    if (!*number) {
        uint64_t *sibling = map_at(&pairing->siblings, envelope.communicator, receiver);
        *PUSH(&pairing->channels) = (struct channel){.communicator = envelope.communicator,
                                                     .sender = sender,
                                                     .receiver = receiver,
                                                     .tag = envelope.tag,
                                                     .sibling = *sibling};
        *sibling = *number = pairing->channels.count;
    }
    return *number - 1;
}

static void count_ends(struct pairing *pairing, const struct exchange *exchange)
{
    for (size_t i = 0; i < pairing->sends.count; i++) {
        struct send send = pairing->sends.items[i];
        struct channel *channel = AT(&pairing->channels, send.channel);
        channel->sends += send.skipped;
        if (!is_cancelled(&exchange->messages.items[i]))
            *map_at(&pairing->ordinals, send.channel, channel->sends++) = i + 1;
        channel->spare = (int64_t)channel->sends;
    }
    EACH (receipt, &pairing->receipts) {
        if (!receipt->ended)
            continue;
        struct channel *channel = AT(&pairing->channels, receipt->channel);
        channel->spare = (int64_t)((uint64_t)channel->spare - 1 - receipt->skipped);
    }
}

static struct message *next_send(const struct pairing *pairing, const struct exchange *exchange,
                                 uint32_t number)
{
    const uint64_t *send =
        tare_map_find(&pairing->ordinals, number, pairing->channels.items[number].receives);

    return send ? &exchange->messages.items[*send - 1] : NULL;
}

static bool fits(int32_t wanted, int32_t value)
{
    return wanted == TRACE_MPI_ANY || wanted == value;
}

/* Where MPI has not told what a wildcard met, it is the earliest message that would be left over.
 */
static uint32_t resolve_wildcards(struct pairing *pairing, const struct exchange *exchange,
                                  uint32_t number)
{
    const struct channel *wanted = &pairing->channels.items[number];
    const struct message *earliest = NULL;

    for (uint32_t next = *map_at(&pairing->siblings, wanted->communicator, wanted->receiver); next;
         next = pairing->channels.items[next - 1].sibling) {
        const struct channel *channel = &pairing->channels.items[next - 1];
        const struct message *send = channel->spare > 0 && fits(wanted->sender, channel->sender) &&
                                             fits(wanted->tag, channel->tag)
                                         ? next_send(pairing, exchange, next - 1)
                                         : NULL;
        if (send && (!earliest || send->sent.time < earliest->sent.time)) {
            earliest = send;
            number = next - 1;
        }
    }
    pairing->channels.items[number].spare -= earliest != NULL;
    return number;
}

/* Whether MPI may have served this receipt before one that another thread had posted earlier. */
static bool may_overtake(struct channel *channel, const struct receipt *receipt)
{
    int64_t end = receipt->received.known ? receipt->received.time : INT64_MAX;

    if (receipt->posted.thread != channel->thread)
        channel->others_end = channel->end;
    channel->thread = receipt->posted.thread;
    channel->end = MAX(channel->end, end);
    return receipt->posted.call < channel->others_end;
}

static void pair(struct pairing *pairing, struct exchange *exchange, struct receipt *receipt)
{
    uint32_t number = receipt->channel;
    struct channel *channel = AT(&pairing->channels, number);

    if (channel->sender == TRACE_MPI_ANY || channel->tag == TRACE_MPI_ANY) {
        number = resolve_wildcards(pairing, exchange, number);
        channel = &pairing->channels.items[number];
    }
    channel->receives += receipt->skipped;
    struct message *message = next_send(pairing, exchange, number);
    bool uncertain = may_overtake(channel, receipt) || number != receipt->channel;
    channel->receives++;
    if (!message && !receipt->received.known)
        return;
    if (!message)
        *(message = PUSH(&exchange->messages)) =
            (struct message){.communicator = channel->communicator,
                             .bytes = receipt->bytes,
                             .sender = channel->sender,
                             .receiver = channel->receiver,
                             .tag = channel->tag};
    receipt->matched = message - exchange->messages.items + 1;
    message->posted = receipt->posted;
    message->received = receipt->received;
    message->taken = true;
    message->uncertain = uncertain;
    if (receipt->probe) {
        pairing->receipts.items[receipt->probe - 1].matched = receipt->matched;
        message->probed = pairing->receipts.items[receipt->probe - 1].posted;
    }
}

void pairing_finish(struct pairing *pairing, struct exchange *exchange)
{
    count_ends(pairing, exchange);
    EACH (receipt, &pairing->receipts)
        if (receipt->ended)
            pair(pairing, exchange, receipt);
}

void pairing_free(struct pairing *pairing)
{
    free(pairing->channels.items);
    free(pairing->sends.items);
    free(pairing->receipts.items);
    tare_map_free(&pairing->channel_numbers);
    tare_map_free(&pairing->siblings);
    tare_map_free(&pairing->ordinals);
}
