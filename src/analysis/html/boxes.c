#include "analysis/html/boxes.h"

#include <assert.h>
#include <math.h>

#include "analysis/html/numbers.h"

enum {
    DEPTH_MAX = 128, /* deeper calls are merged */
    MERGED_WEIGHT = 3,
    FRACTION_ONE = 16383 /* a merged box's times are written in such parts of its length */
};

/* A box's head, as script/calls.js reads it, has these bits below its depth. */
enum {
    HEAD_UNFINISHED = 1,
    HEAD_MERGED = 2,
    HEAD_DEPTH_SHIFT = 2
};

#define RESOLUTION_MAX (INT64_MAX / 4)
#define RESOLUTION_STEP_MIN 100 /* ns */

static size_t weight_of(const struct box *box)
{
    return box->merged ? MERGED_WEIGHT : 1;
}

static struct merged_calls contents_of(const struct box *box)
{
    if (box->merged)
        return *box->merged;
    struct merged_calls single = {.calls = 1, .longest = box->end - box->begin};
    single.ns[box->kind] = (double)single.longest;
    return single;
}

static struct merged_calls *as_merged(struct box *box)
{
    if (!box->merged) {
        struct merged_calls *merged = must(malloc(sizeof *merged));
        *merged = contents_of(box);
        box->merged = merged;
    }
    return box->merged;
}

/* Merges `other` into `box`, and releases it. Returns the ns that its calls took. */
static double take_calls(struct box *box, struct box other)
{
    struct merged_calls *merged = as_merged(box), more = contents_of(&other);
    double ns = 0;

    merged->calls += more.calls;
    merged->has_other_names |= more.has_other_names || other.name != box->name;
    for (int kind = 0; kind < BOX_KINDS; kind++) {
        merged->ns[kind] += more.ns[kind];
        ns += more.ns[kind];
    }
    free(other.merged);
    return ns;
}

static void take_inner(struct box *box, struct box inner)
{
    double ns = take_calls(box, inner);

    box->merged->ns[box->kind] -= ns;
}

static void take_earlier(struct box *box, struct box earlier)
{
    int64_t longest = contents_of(&earlier).longest;

    take_calls(box, earlier);
    box->begin = earlier.begin;
    if (longest >= box->merged->longest) {
        box->merged->longest = longest;
        box->name = earlier.name;
    }
}

static struct box pop(struct thread_boxes *all, box_list *boxes)
{
    struct box *last = &boxes->items[--boxes->count];

    all->weight -= weight_of(last);
    return *last;
}

/* Whether the time from `begin` to the end of the box is to be merged. */
static bool merges(const struct thread_boxes *all, const struct box *box, int64_t begin)
{
    return box->end - begin < all->resolution || box->depth >= DEPTH_MAX;
}

static void push(struct thread_boxes *all, box_list *boxes, struct box box)
{
    if (merges(all, &box, box.begin)) {
        while (boxes->count && boxes->items[boxes->count - 1].depth > box.depth)
            take_inner(&box, pop(all, boxes));
        const struct box *last = boxes->count ? &boxes->items[boxes->count - 1] : NULL;
        if (last && last->depth == box.depth && merges(all, &box, last->begin))
            take_earlier(&box, pop(all, boxes));
    }
    *APPEND(boxes) = box;
    all->weight += weight_of(&box);
}

/* In place, since a list never grows by it. */
static void merge_again(struct thread_boxes *all, box_list *boxes)
{
    size_t count = boxes->count;

    boxes->count = 0;
    for (size_t i = 0; i < count; i++)
        push(all, boxes, boxes->items[i]);
    /* Threads that have been read would keep all that they once needed. */
    boxes->capacity = boxes->count;
    boxes->items = must(reallocarray(boxes->items, boxes->count + 1, sizeof(struct box)));
}

bool thread_boxes_reduce(struct thread_boxes *all)
{
    size_t before = all->weight;

    while (all->weight >= before && all->resolution < RESOLUTION_MAX) {
        all->resolution += all->resolution / 2 + RESOLUTION_STEP_MIN;
        all->weight = 0;
        EACH (boxes, &all->by_thread)
            merge_again(all, boxes);
    }
    return all->weight < before;
}

void thread_boxes_add(struct thread_boxes *all, uint32_t thread, struct box box, uint64_t calls)
{
    assert(box.kind < BOX_KINDS && !box.merged);
    if (calls > 1)
        as_merged(&box)->calls = calls;
    push(all, AT(&all->by_thread, thread), box);
    /* Each thread needs a box, however many they are. */
    if (all->weight > all->limit + MERGED_WEIGHT * all->by_thread.count)
        thread_boxes_reduce(all);
}

#define EACH_BOX(box, all)                                                                         \
    EACH (boxes, &(all)->by_thread)                                                                \
        EACH (box, boxes)

static void write_merged(const struct box *box, FILE *out)
{
    double length = fmax((double)(box->end - box->begin), 1);

    put_number(out, box->merged->calls);
    put_number(out, box->merged->has_other_names);
    for (int kind = 0; kind < BOX_KINDS; kind++)
        put_number(out, lrint(FRACTION_ONE * fmin(fmax(box->merged->ns[kind] / length, 0), 1)));
}

static uint64_t head_of(const struct box *box)
{
    uint64_t head = (uint64_t)box->depth << HEAD_DEPTH_SHIFT;

    if (box->merged)
        head |= HEAD_MERGED;
    if (box->is_unfinished)
        head |= HEAD_UNFINISHED;
    return head;
}

/* Each field is written for all boxes in a row, which compresses better. */
void thread_boxes_write(const struct thread_boxes *all, FILE *out)
{
    put_number(out, all->resolution);
    put_number(out, all->by_thread.count);
    EACH (boxes, &all->by_thread)
        put_number(out, boxes->count);
    EACH_BOX (box, all)
        put_number(out, head_of(box));
    EACH_BOX (box, all)
        put_number(out, box->name);
    EACH_BOX (box, all)
        put_number(out, box->end - (box == boxes->items ? 0 : box[-1].end));
    EACH_BOX (box, all)
        put_number(out, box->end - box->begin);
    EACH_BOX (box, all)
        if (box->merged)
            write_merged(box, out);
}

void thread_boxes_free(struct thread_boxes *all)
{
    EACH_BOX (box, all)
        free(box->merged);
    EACH (boxes, &all->by_thread)
        free(boxes->items);
    free(all->by_thread.items);
}
