#include "analysis/counts.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/overlaps.h"

/* A name may have several tallies on one thread. */
static void add_thread(struct counts *counts, const struct trace *trace, uint32_t number)
{
    const struct trace_thread *thread = &trace->threads.items[number];
    const counter_uses *uses = &counts->table.by_process[thread->process];
    struct tare_map rows = {0}; /* name, counter -> index of `counts->threads` */

    EACH (count, &thread->counts) {
        if (count->counter >= uses->count)
            continue;
        struct counter_use use = uses->items[count->counter];
        size_t row = map_index(&rows, count->name, use.index, counts->threads.count);
        if (row == counts->threads.count)
            *PUSH(&counts->threads) =
                (struct thread_count){.thread = number,
                                      .owner = use.owner,
                                      .count = {.name = count->name, .counter = use.index}};
        count_add(&counts->threads.items[row].count, count);
    }
    tare_map_free(&rows);
}

static int by_row_owner_and_time(const void *left, const void *right)
{
    const struct thread_count *a = left, *b = right;

    if (a->count.name != b->count.name)
        return COMPARE(a->count.name, b->count.name);
    if (a->count.counter != b->count.counter)
        return COMPARE(a->count.counter, b->count.counter);
    if (a->owner != b->owner)
        return COMPARE(a->owner, b->owner);
    if (a->count.first != b->count.first)
        return COMPARE(a->count.first, b->count.first);
    return COMPARE(a->thread, b->thread);
}

/* Where threads have overlapped, `owned` is a lower bound of the rise and their plain `sum` an
 * upper one. `joint` is exact, and is taken if it lies between them. It does not if the threads'
 * values disagree, as when the counter has wrapped between their starts. */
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

/* Sums the rows from `first` on that have its region, counter and owner. Returns the next row. */
static size_t sum_owner(const struct counts *counts, size_t first, struct trace_count *owned,
                        struct trace_count *plain_sum)
{
    const struct thread_count *rows = counts->threads.items;
    enum counter_scope scope = counts->table.counters.items[rows[first].count.counter].scope;
    size_t i = first + 1;

    *owned = rows[first].count;
    *plain_sum = rows[first].count;
    for (; i < counts->threads.count; i++) {
        if (key_of(&rows[i].count) != key_of(owned) || rows[i].owner != rows[first].owner)
            break;
        count_add_thread(owned, &rows[i].count, scope);
        count_add(plain_sum, &rows[i].count);
    }
    return i;
}

/* From the threads' sorted rows. Returns whether threads have overlapped in any region. */
static bool sum_regions(struct counts *counts, const joint_counts *joints)
{
    const struct thread_count *rows = counts->threads.items;
    struct tare_map joint_indexes = {0}; /* key_of, owner -> index of `joints` */
    bool overlaps = false;

    EACH (joint, joints)
        *map_at(&joint_indexes, key_of(&joint->count), joint->owner) = joint - joints->items;
    counts->regions.count = 0;
    for (size_t first = 0, next; first < counts->threads.count; first = next) {
        struct trace_count owned, plain_sum;
        next = sum_owner(counts, first, &owned, &plain_sum);
        if (owned.status & COUNT_OVERLAPPING)
            overlaps = true;
        const uint64_t *joint = tare_map_find(&joint_indexes, key_of(&owned), rows[first].owner);
        if (joint) {
            assert(joints->items);
            take_joint_count(&owned, &joints->items[*joint].count, &plain_sum);
        }
        if (first > 0 && key_of(&rows[first - 1].count) == key_of(&owned))
            count_add(&counts->regions.items[counts->regions.count - 1], &owned);
        else
            *PUSH(&counts->regions) = owned;
    }
    tare_map_free(&joint_indexes);
    return overlaps;
}

/* A summary has no readings, and compensation moves each thread by its own amount. */
static bool readings_are_in_order(const struct trace *trace)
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
    if (!overlaps || !readings_are_in_order(trace))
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
