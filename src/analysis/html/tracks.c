#include "analysis/html/tracks.h"

#include <math.h>

#include "analysis/html/numbers.h"

enum {
    DEPTH_MAX = 128, /* deeper calls are merged */
    MERGED_WEIGHT = 3,
    SHARE_ONE = 16383 /* the unit in which a merged box's times are written */
};

#define RESOLUTION_MAX (INT64_MAX / 4)

static size_t weight_of(const struct box *box)
{
    return box->merged ? MERGED_WEIGHT : 1;
}

static struct merged_calls contents_of(const struct box *box)
{
    struct merged_calls single = {.calls = 1, .longest = box->end - box->begin};

    single.ns[box->kind] = (double)single.longest;
    return box->merged ? *box->merged : single;
}

static struct merged_calls *as_merged(struct box *box)
{
    struct merged_calls contents = contents_of(box);

    if (!box->merged)
        box->merged = memcpy(must(malloc(sizeof contents)), &contents, sizeof contents);
    return box->merged;
}

/* Releases `other`, and returns its time in calls. */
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

static struct box pop(struct tracks *tracks, box_list *boxes)
{
    struct box *last = &boxes->items[--boxes->count];

    tracks->weight -= weight_of(last);
    return *last;
}

static bool merges(const struct tracks *tracks, const struct box *box, int64_t begin)
{
    return box->end - begin < tracks->resolution || box->depth >= DEPTH_MAX;
}

static void push(struct tracks *tracks, box_list *boxes, struct box box)
{
    if (merges(tracks, &box, box.begin)) {
        while (boxes->count && boxes->items[boxes->count - 1].depth > box.depth)
            take_inner(&box, pop(tracks, boxes));
        const struct box *last = boxes->count ? &boxes->items[boxes->count - 1] : NULL;
        if (last && last->depth == box.depth && merges(tracks, &box, last->begin))
            take_earlier(&box, pop(tracks, boxes));
    }
    *APPEND(boxes) = box;
    tracks->weight += weight_of(&box);
}

/* In place, since a list never grows by it. */
static void merge_again(struct tracks *tracks, box_list *boxes)
{
    size_t count = boxes->count;

    boxes->count = 0;
    for (size_t i = 0; i < count; i++)
        push(tracks, boxes, boxes->items[i]);
    /* Threads that have been read would keep all that they once needed. */
    boxes->capacity = boxes->count;
    boxes->items = must(reallocarray(boxes->items, boxes->count + 1, sizeof(struct box)));
}

bool tracks_reduce(struct tracks *tracks)
{
    size_t before = tracks->weight;

    while (tracks->weight >= before && tracks->resolution < RESOLUTION_MAX) {
        tracks->resolution += tracks->resolution / 2 + 100;
        tracks->weight = 0;
        EACH (boxes, &tracks->by_thread)
            merge_again(tracks, boxes);
    }
    return tracks->weight < before;
}

void tracks_add(struct tracks *tracks, uint32_t thread, struct box box, uint64_t calls)
{
    if (calls > 1)
        as_merged(&box)->calls = calls;
    push(tracks, AT(&tracks->by_thread, thread), box);
    /* Each thread needs a box, however many they are. */
    if (tracks->weight > tracks->limit + MERGED_WEIGHT * tracks->by_thread.count)
        tracks_reduce(tracks);
}

#define EACH_BOX(box, tracks)                                                                      \
    EACH (boxes, &(tracks)->by_thread)                                                             \
        EACH (box, boxes)

static void write_merged(const struct box *box, FILE *out)
{
    double length = fmax((double)(box->end - box->begin), 1);

    put_number(out, box->merged->calls);
    put_number(out, box->merged->has_other_names);
    for (int kind = 0; kind < BOX_KINDS; kind++)
        put_number(out, lrint(SHARE_ONE * fmin(fmax(box->merged->ns[kind] / length, 0), 1)));
}

/* Like numbers stand together, which compresses better. */
void tracks_write(const struct tracks *tracks, FILE *out)
{
    put_number(out, tracks->resolution);
    put_number(out, tracks->by_thread.count);
    EACH (boxes, &tracks->by_thread)
        put_number(out, boxes->count);
    EACH_BOX (box, tracks)
        put_number(out, 4 * box->depth + 2 * (box->merged != NULL) + box->is_unfinished);
    EACH_BOX (box, tracks)
        put_number(out, box->name);
    EACH_BOX (box, tracks)
        put_number(out, box->end - (box == boxes->items ? 0 : box[-1].end));
    EACH_BOX (box, tracks)
        put_number(out, box->end - box->begin);
    EACH_BOX (box, tracks)
        if (box->merged)
            write_merged(box, out);
}

void tracks_free(struct tracks *tracks)
{
    EACH_BOX (box, tracks)
        free(box->merged);
    EACH (boxes, &tracks->by_thread)
        free(boxes->items);
    free(tracks->by_thread.items);
}
