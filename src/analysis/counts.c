#include "analysis/counts.h"

#include <sys/param.h>

#include "analysis/overlaps.h"

/* A name may have several tallies on one thread. */
static void add_thread(struct counts *counts, const struct trace *trace, uint32_t number)
{
    const struct trace_thread *thread = &trace->threads.items[number];
    __auto_type uses = &counts->table.by_process[thread->process];
    struct tare_map rows = {0}; /* name, counter -> index + 1 */

    EACH (count, &thread->counts) {
        if (count->counter >= uses->count)
            continue;
        struct counter_use use = uses->items[count->counter];
        uint64_t *row = map_at(&rows, count->name, use.index);
        if (!*row) {
            *PUSH(&counts->threads) = (struct thread_count){
                number, use.owner, {.name = count->name, .counter = use.index}};
            *row = counts->threads.count;
        }
        count_add(&counts->threads.items[*row - 1].count, count);
    }
    tare_map_free(&rows);
}

static int by_row_owner_and_time(const void *left, const void *right)
{
    const struct thread_count *a = left, *b = right;

    return a->count.name != b->count.name         ? COMPARE(a->count.name, b->count.name)
           : a->count.counter != b->count.counter ? COMPARE(a->count.counter, b->count.counter)
           : a->owner != b->owner                 ? COMPARE(a->owner, b->owner)
           : a->count.first != b->count.first     ? COMPARE(a->count.first, b->count.first)
                                                  : COMPARE(a->thread, b->thread);
}

/* Threads whose values do not agree, as after a wrap between their starts, give no sum in bounds.
 */
static void take_joint_count(struct trace_count *owned, const struct trace_count *joint,
                             const struct trace_count *sum)
{
    if ((owned->status | owned->self_status) != COUNT_OVERLAPPING || joint->calls != owned->calls ||
        joint->total < owned->total || joint->total > sum->total)
        return;
    owned->status = owned->self_status = 0;
    owned->total = joint->total;
    owned->self = MIN(MAX(joint->self, owned->self), MIN(sum->self, joint->total));
    owned->ns = joint->ns;
}

static uint64_t key_of(const struct trace_count *count)
{
    return (uint64_t)count->name << 32 | count->counter;
}

/* Returns whether the threads of any have overlapped. */
static bool sum_regions(struct counts *counts, const joint_counts *joints)
{
    struct tare_map by_key = {0};
    bool overlaps = false;

    EACH (joint, joints)
        *map_at(&by_key, key_of(&joint->count), joint->owner) = (uintptr_t)&joint->count;
    counts->regions.count = 0;
    for (size_t i = 0; i < counts->threads.count;) {
        const struct thread_count *rows = counts->threads.items, *first = &rows[i++];
        struct trace_count owned = first->count, sum = owned;
        for (; i < counts->threads.count && key_of(&rows[i].count) == key_of(&owned) &&
               rows[i].owner == first->owner;
             i++) {
            count_add_thread(&owned, &rows[i].count,
                             counts->table.counters.items[owned.counter].scope);
            count_add(&sum, &rows[i].count);
        }
        const uint64_t *joint = tare_map_find(&by_key, key_of(&owned), first->owner);
        overlaps |= owned.status & COUNT_OVERLAPPING;
        if (joint)
            take_joint_count(&owned, (const struct trace_count *)*joint, &sum);
        if (first > rows && key_of(&first[-1].count) == key_of(&owned))
            count_add(&counts->regions.items[counts->regions.count - 1], &owned);
        else
            *PUSH(&counts->regions) = owned;
    }
    tare_map_free(&by_key);
    return overlaps;
}

/* Compensation moves each thread by its own amount. */
static bool has_order_of_readings(const struct trace *trace)
{
    EACH (process, &trace->processes)
        if (process->header.flags & (FILE_SUMMARY | FILE_COMPENSATED))
            return false;
    return true;
}

int counts_read(struct counts *counts, struct trace *trace)
{
    joint_counts joints = {0};

    counter_table_fill(&counts->table, trace);
    if (!counts->table.counters.count)
        return 0;
    for (uint32_t i = 0; i < trace->partition.threads; i++)
        add_thread(counts, trace, trace->partition.first_thread + i);
    PARTITIONS_COLLECT(&counts->threads);
    SORT(&counts->threads, by_row_owner_and_time);
    uint64_t overlaps = sum_regions(counts, &joints);
    partitions_sum(&overlaps, 1);
    if (!overlaps || !has_order_of_readings(trace))
        return 0;
    int error = overlaps_read(&joints, trace, &counts->table);
    sum_regions(counts, &joints);
    free(joints.items);
    return error;
}

void counts_free(struct counts *counts)
{
    counter_table_free(&counts->table);
    free(counts->threads.items);
    free(counts->regions.items);
}
