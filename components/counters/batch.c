#include "counters/batch.h"

#ifdef HAVE_MNL

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/descriptor.h"
#include "counters/lock.h"
#include "counters/netlink.h"
#include "counters/tree.h"

static const struct family *const families[] = {&net_family, &rdma_family};

struct batch {
    unsigned forks;
    ARRAY(struct bundle *) bundles;
    struct link links[COUNT_OF(families)];
};

static int compare_folders(const struct input *a, const struct input *b)
{
    size_t length = basename(a->file->real) - a->file->real;
    size_t other = basename(b->file->real) - b->file->real;

    return length != other ? (length > other) - (length < other)
                           : memcmp(a->file->real, b->file->real, length);
}

static int by_folder(const void *left, const void *right)
{
    const struct input *a = *(struct input *const *)left, *b = *(struct input *const *)right;
    int order = compare_folders(a, b);

    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* The path must still mean the file that is open, since the device is found by its name. */
static bool is_live_sysfs(const struct event_file *file)
{
    return file->of_kernel && path_identity(file->real) == file->identity;
}

static struct bundle *gather(struct input *const *inputs, size_t count)
{
    struct bundle *bundle = calloc(1, sizeof *bundle + count * sizeof *bundle->members);

    for (size_t i = 0; bundle && i < count; i++)
        if (is_live_sysfs(inputs[i]->file))
            bundle->members[bundle->count++] =
                (struct member){.input = inputs[i], .name = basename(inputs[i]->file->real)};
    return bundle;
}

/* The inputs are those of one folder. */
static void plan_folder(struct batch *batch, struct input *const *inputs, size_t count, size_t kind)
{
    const struct family *family = families[kind];
    const char *real = inputs[0]->file->real;
    bool worthwhile = count >= family->least && fnmatch(family->pattern, real, 0) == 0;
    struct bundle *bundle = worthwhile ? gather(inputs, count) : NULL, **place;

    if (!bundle)
        return;
    bundle->family = family;
    bundle->link = &batch->links[kind];
    if (bundle->count >= family->least && link_open(bundle->link, family->protocol) &&
        family->prepare(bundle, path_of("%.*s", (int)(basename(real) - real), real).text) &&
        bundle->count && (place = ARRAY_APPEND(&batch->bundles)))
        *place = bundle;
    else
        free(bundle);
}

static void plan_folders(struct batch *batch, struct input *const *inputs, size_t count)
{
    struct input **sorted = calloc(count + 1, sizeof *sorted);

    if (!sorted)
        return;
    qsort(memcpy(sorted, inputs, count * sizeof *sorted), count, sizeof *sorted, by_folder);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_folders(sorted[first], sorted[end]) == 0)
            end++;
        for (size_t kind = 0; kind < COUNT_OF(families); kind++)
            plan_folder(batch, sorted + first, end - first, kind);
    }
    free(sorted);
}

struct batch *batch_plan(struct input *const *inputs, size_t count)
{
    bool possible = count && strcmp(tare_sysfs_root(), "/sys") == 0;
    struct batch *batch = possible ? calloc(1, sizeof *batch) : NULL;

    if (batch)
        plan_folders(batch, inputs, count);
    if (!batch || !batch->bundles.count) {
        batch_free(batch);
        return NULL;
    }
    batch->forks = counters_forks;
    return batch;
}

void batch_free(struct batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        descriptor_close(batch->links[i].fd, batch->links[i].identity);
    for (size_t i = 0; i < batch->bundles.count; i++)
        free(batch->bundles.items[i]);
    free(batch->bundles.items);
    free(batch);
}

bool batch_is_current(const struct batch *batch)
{
    return !batch || batch->forks == counters_forks;
}

bool batch_serves(const struct batch *batch, const struct input *input)
{
    for (size_t i = 0; batch && i < batch->bundles.count; i++)
        for (unsigned member = 0; member < batch->bundles.items[i]->count; member++)
            if (batch->bundles.items[i]->members[member].input == input)
                return true;
    return false;
}

void batch_fetch(struct batch *batch)
{
    for (size_t i = 0; batch_is_current(batch) && i < batch->bundles.count; i++) {
        struct bundle *bundle = batch->bundles.items[i];
        bool running = false;
        for (unsigned member = 0; member < bundle->count && !running; member++)
            running = bundle->members[member].input->running;
        if (running)
            bundle->family->fetch(bundle);
    }
}

#else

struct batch *batch_plan(struct input *const *inputs, size_t count)
{
    (void)inputs, (void)count;
    return NULL;
}

void batch_free(struct batch *batch)
{
    (void)batch;
}

bool batch_is_current(const struct batch *batch)
{
    (void)batch;
    return true;
}

bool batch_serves(const struct batch *batch, const struct input *input)
{
    (void)batch, (void)input;
    return false;
}

void batch_fetch(struct batch *batch)
{
    (void)batch;
}

#endif
