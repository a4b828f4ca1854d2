/* Writes an adapter's record as one word when it repeats an earlier one, but for a small step in
 * the first word of its payload. Most do, as a loop sends the same message with the next request
 * number. Writer and reader each keep the same table of the latest records, and the word names a
 * slot of it. No chunk relies on the records of another.
 *
 * Ownership: the caller owns the table, and it allocates nothing.
 * Threads: one at a time for each table. Safe in a signal handler. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "base/hot.h"
#include "format/format.h"

enum {
    REPEAT_SLOT_BITS = 6,
    REPEAT_SLOTS = 1 << REPEAT_SLOT_BITS,
    REPEAT_WORDS_MAX = 11,
    REPEAT_STEP_BITS = 6,
    REPEAT_STEP_MAX = 31 /* up or down */
};

struct repeat {
    uint32_t head, payload[REPEAT_WORDS_MAX];
};

static inline bool may_repeat(unsigned type, size_t words)
{
    return type >= TRACE_OPENMP_FIRST && type != TRACE_OPEN && type != TRACE_RUN &&
           type != TRACE_READING && words >= 1 && words <= REPEAT_WORDS_MAX;
}

static inline uint32_t payload_word(const void *payload, size_t i)
{
    uint32_t word;

    memcpy(&word, (const char *)payload + 4 * i, sizeof word);
    return word;
}

/* Word by word, since a wider load of what has just been stored in parts would wait for the
 * stores. */
HOT void copy_words(uint32_t *to, const void *payload, size_t words)
{
#pragma GCC unroll 11
    for (size_t i = 0; i < words; i++)
        to[i] = payload_word(payload, i);
}

/* A hash of all but the payload's first word. The format fixes it, since the reader needs the same.
 * Its terms do not depend on each other, so they are computed side by side. */
HOT unsigned repeat_slot(uint32_t head, const void *payload, size_t words)
{
    uint32_t sum = head;

#pragma GCC unroll 11
    for (size_t i = 1; i < words; i++)
        sum += payload_word(payload, i) * (uint32_t)(2 * i + 1) * (uint32_t)(2 * i + 1);
    return sum * 0x9e3779b1 >> (32 - REPEAT_SLOT_BITS);
}

HOT void repeat_keep(struct repeat *repeat, uint32_t head, const void *payload, size_t words)
{
    repeat->head = head;
    copy_words(repeat->payload, payload, words);
}

/* From version 2, a new record moves the old one to the neighbouring slot, so that two records with
 * one hash can both repeat. */
HOT void repeat_move_to_neighbour(struct repeat *table, unsigned slot)
{
    table[slot ^ 1] = table[slot];
}

HOT bool repeat_matches(const struct repeat *repeat, uint32_t head, const void *payload,
                        size_t words)
{
    uint32_t differs = repeat->head ^ head;

#pragma GCC unroll 11
    for (size_t i = 1; i < words; i++)
        differs |= repeat->payload[i] ^ payload_word(payload, i);
    return !differs;
}

/* Enters a record into the table, and returns its one-word form, or 0 if it has none. */
HOT uint32_t repeat_encode(struct repeat *table, uint32_t head, const void *payload, size_t words,
                           uint32_t delta)
{
    unsigned hashed = repeat_slot(head, payload, words), slot = hashed;
    bool is_known = repeat_matches(&table[slot], head, payload, words);

    if (!is_known) {
        slot ^= 1;
        is_known = repeat_matches(&table[slot], head, payload, words);
    }
    uint32_t step = payload_word(payload, 0) - table[slot].payload[0] + REPEAT_STEP_MAX;

    if (RARELY(!is_known || step > 2 * REPEAT_STEP_MAX || delta >> REPEAT_DELTA_BITS)) {
        repeat_move_to_neighbour(table, hashed);
        repeat_keep(&table[hashed], head, payload, words);
        return 0;
    }
    table[slot].payload[0] = payload_word(payload, 0);
    return WORD_REPEAT | slot << REPEAT_SLOT_SHIFT | step << REPEAT_DELTA_BITS | delta;
}

/* The record for which the word stands. Its `head` is 0 if there is nothing to repeat. */
static inline const struct repeat *repeat_decode(struct repeat *table, uint32_t word)
{
    struct repeat *repeat = &table[(word >> REPEAT_SLOT_SHIFT) % REPEAT_SLOTS];

    repeat->payload[0] += (word >> REPEAT_DELTA_BITS) % (1 << REPEAT_STEP_BITS) - REPEAT_STEP_MAX;
    return repeat;
}
