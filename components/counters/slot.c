#include "counters/slot.h"

#include <sys/param.h>
#include <time.h>

#include "base/number.h"

static void take_baseline(struct slot_term *term)
{
    const struct accumulator *accumulator = term->accumulator;

    term->lacks_baseline = accumulator->status & TARE_READ_FAILED;
    term->baseline = accumulator->counter.gauge ? 0 : accumulator->value;
    term->resets = accumulator->resets;
    term->gaps = accumulator->gaps;
}

void slot_take_baseline(struct counter_slot *slot)
{
    for (unsigned i = 0; i < slot->term_count; i++)
        take_baseline(&slot->terms[i]);
}

static void follow_failure(struct slot_term *term, bool is_failing, bool *has_new_failure)
{
    if (is_failing && !term->was_failing)
        *has_new_failure = true;
    term->was_failing = is_failing;
    if (term->lacks_baseline && !is_failing) {
        take_baseline(term);
        term->resets--; /* so that it is flagged as reset: what rose meanwhile is not known */
    }
}

uint64_t slot_sum(const struct counter_slot *slot, bool *has_new_failure)
{
    uint64_t sum = 0;

    for (struct slot_term *term = slot->terms; term < slot->terms + slot->term_count; term++) {
        bool is_failing = term->accumulator->status & TARE_READ_FAILED;
        if (RARELY(is_failing | term->was_failing | term->lacks_baseline)) {
            follow_failure(term, is_failing, has_new_failure);
            if (term->lacks_baseline && !term->accumulator->counter.gauge)
                continue;
        }
        sum += slot_term_value(term);
    }
    return sum;
}

/* `resets` and `gaps` are the accumulator's present ones. */
static unsigned status_of(const struct slot_term *term, unsigned resets, unsigned gaps)
{
    unsigned status = term->accumulator->status;

    if (resets != term->resets)
        status |= TARE_WAS_RESET;
    if (gaps != term->gaps)
        status |= TARE_STALE;
    return status;
}

unsigned slot_status(const struct counter_slot *slot)
{
    unsigned status = 0;

    for (struct slot_term *term = slot->terms; term < slot->terms + slot->term_count; term++)
        status |= status_of(term, term->accumulator->resets, term->accumulator->gaps);
    return status;
}

unsigned slot_take_status(struct counter_slot *slot)
{
    unsigned status = 0;

    for (struct slot_term *term = slot->terms; term < slot->terms + slot->term_count; term++) {
        unsigned resets = term->accumulator->resets, gaps = term->accumulator->gaps;
        status |= status_of(term, resets, gaps);
        term->resets = resets;
        term->gaps = gaps;
    }
    return status;
}

/* For how long the kernel caches a file of hw_counters/. It counts in whole ticks of its timer, so
 * even a lifespan of 0 lasts until the next tick. */
static uint64_t lifespan_ns(const char *path)
{
    const uint64_t kernels_default_ms = 10;
    struct path file = path_of("%.*slifespan", (int)(basename(path) - path), path);
    struct timespec tick = {0};
    uint64_t ms = kernels_default_ms;

    tare_parse_count(walk_line(NULL, file.text).text, &ms);
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return MAX(ms * COUNTER_NS_PER_MS, (uint64_t)tick.tv_nsec);
}

uint64_t slot_renewal_ns(const struct counter_slot *slot, const struct file_reader *reader)
{
    uint64_t longest = 0;

    for (unsigned i = 0; i < slot->term_count; i++) {
        const struct accumulator *accumulator = slot->terms[i].accumulator;
        uint64_t ns = accumulator->counter.renewal_ms * COUNTER_NS_PER_MS;
        /* Netlink goes past the kernel's cache. */
        if (accumulator->counter.has_lifespan && !batch_serves(reader->batch, accumulator->input))
            ns = lifespan_ns(accumulator->input->file->real_path);
        longest = MAX(longest, ns);
    }
    return longest;
}
