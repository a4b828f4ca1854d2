#include "analysis/html/intervals.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/html/numbers.h"

enum {
    INTERVALS_MAX = 600000
};

static int by_thread_and_end(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;

    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->end != b->end)
        return COMPARE(a->end, b->end);
    return COMPARE(a->serial, b->serial);
}

static int longest_first(const void *left, const void *right)
{
    const struct interval *a = left, *b = right;

    if (a->lost != b->lost)
        return COMPARE(b->lost, a->lost);
    if (a->end - a->begin != b->end - b->begin)
        return COMPARE(b->end - b->begin, a->end - a->begin);
    return by_thread_and_end(a, b);
}

static void keep_longest(struct intervals *intervals, size_t count)
{
    if (intervals->kept.count <= count)
        return;
    SORT(&intervals->kept, longest_first);
    intervals->kept.count = count;
}

static void add(struct intervals *intervals, const struct interval *interval)
{
    assert(!intervals->is_full || intervals->kept.count >= INTERVALS_MAX);
    intervals->count++;
    if (intervals->is_full &&
        longest_first(interval, &intervals->kept.items[INTERVALS_MAX - 1]) > 0)
        return;
    *APPEND(&intervals->kept) = *interval;
    if (intervals->kept.count == INTERVALS_MAX + INTERVALS_MAX / 2) {
        keep_longest(intervals, INTERVALS_MAX);
        intervals->is_full = true;
    }
}

void intervals_add_span(void *intervals, const struct span *span)
{
    add(intervals, &(struct interval){.begin = span->begin,
                                      .end = span->end,
                                      .serial = span->serial,
                                      .thread = span->begin_thread,
                                      .name = span->name,
                                      .is_unfinished = span->unfinished});
}

/* An operation belongs to the thread on which it ends. */
static void add_edge(void *intervals, const struct edge *edge)
{
    const struct transfer *transfer = &edge->transfer;
    struct point last = is_known(edge->end) ? edge->end : edge->start;
    bool has_start = is_known(edge->start) && thread_of(edge->start) == thread_of(last);
    bool is_received = transfer->kind == OPERATION_RECEIVE && is_known(edge->partner);

    if (!is_known(last) || is_start_or_stop(transfer))
        return;
    add(intervals,
        &(struct interval){.begin =
                               (int64_t)fmin(has_start ? edge->start.time : edge->since, last.time),
                           .end = (int64_t)last.time,
                           .serial = number_of(last),
                           .thread = thread_of(last),
                           .kind = transfer->kind,
                           .partner = is_known(edge->partner) ? thread_of(edge->partner) + 1 : 0,
                           .peer = transfer->peer,
                           .tag = transfer->tag,
                           .bytes = transfer->bytes,
                           .lost = edge->lost > 0 ? (int64_t)edge->lost : 0,
                           .sent = (int64_t)(is_received ? edge->partner.time : last.time)});
}

static void restart(void *context)
{
    struct intervals *intervals = context;

    intervals_free(intervals);
    *intervals = (struct intervals){0};
}

struct edge_consumer intervals_consumer(struct intervals *intervals)
{
    return (struct edge_consumer){.context = intervals, .restart = restart, .edge = add_edge};
}

void intervals_collect(struct intervals *intervals)
{
    keep_longest(intervals, INTERVALS_MAX);
    PARTITIONS_COLLECT(&intervals->kept);
    partitions_sum(&intervals->count, 1);
    keep_longest(intervals, INTERVALS_MAX);
}

bool intervals_reduce(struct intervals *intervals)
{
    size_t before = intervals->kept.count;

    keep_longest(intervals, before / 2);
    return before > 0;
}

/* Each field is written for all intervals in a row, which compresses better. */
#define PUT_EACH(put, figure)                                                                      \
    EACH (item, &intervals->kept)                                                                  \
    put(out, figure)

static void write_times(struct intervals *intervals, FILE *out)
{
    SORT(&intervals->kept, by_thread_and_end);
    put_number(out, intervals->count);
    put_number(out, intervals->kept.count);
    PUT_EACH(put_number, item->thread);
    PUT_EACH(put_signed, item->end - (item == intervals->kept.items ? 0 : item[-1].end));
    PUT_EACH(put_number, item->end - item->begin);
}

void intervals_write_spans(struct intervals *intervals, FILE *out)
{
    write_times(intervals, out);
    PUT_EACH(put_number, item->name);
    PUT_EACH(put_number, item->is_unfinished);
}

void intervals_write_operations(struct intervals *intervals, FILE *out)
{
    write_times(intervals, out);
    PUT_EACH(put_number, item->kind);
    PUT_EACH(put_number, item->partner);
    PUT_EACH(put_signed, item->peer);
    PUT_EACH(put_signed, item->tag);
    PUT_EACH(put_number, item->bytes);
    PUT_EACH(put_number, item->lost);
    PUT_EACH(put_signed, item->end - item->sent);
}

void intervals_free(struct intervals *intervals)
{
    free(intervals->kept.items);
}
