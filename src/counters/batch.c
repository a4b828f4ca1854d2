#include "counters/batch.h"

#include <stddef.h>

#ifdef HAVE_MNL

#include <fnmatch.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>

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

static bool shares_folder(const struct input *input, const struct input *other)
{
    size_t length = basename(input->file->real) - input->file->real;

    return strncmp(input->file->real, other->file->real, length) == 0 &&
           !strchr(other->file->real + length, '/');
}

/* The path must still mean the file that is open, since the device is found by its name. */
static bool is_live_sysfs(const struct file *file)
{
    struct statfs system;

    return fstatfs(file->fd, &system) == 0 && system.f_type == SYSFS_MAGIC &&
           path_identity(file->real) == file->identity;
}

static struct bundle *gather(struct input *first, const struct family *family)
{
    unsigned count = 0;

    for (const struct input *input = first; input; input = input->next)
        count += shares_folder(first, input);
    struct bundle *bundle = calloc(1, sizeof *bundle + count * sizeof *bundle->members);
    for (struct input *input = first; bundle && input; input = input->next)
        if (shares_folder(first, input) && is_live_sysfs(input->file))
            bundle->members[bundle->count++] =
                (struct member){.input = input, .name = basename(input->file->real)};
    if (bundle)
        bundle->family = family;
    return bundle;
}

static void plan_folder(struct batch *batch, struct input *first, size_t family)
{
    struct bundle *bundle = gather(first, families[family]), **place;
    const char *real = first->file->real;

    if (bundle)
        bundle->link = &batch->links[family];
    if (bundle && bundle->count >= bundle->family->least &&
        link_open(bundle->link, bundle->family->protocol) &&
        bundle->family->prepare(bundle, path_of("%.*s", (int)(basename(real) - real), real).text) &&
        bundle->count && (place = ARRAY_APPEND(&batch->bundles)))
        *place = bundle;
    else
        free(bundle);
}

struct batch *batch_plan(struct input *inputs)
{
    struct batch *batch = strcmp(tare_sysfs_root(), "/sys") ? NULL : calloc(1, sizeof *batch);

    for (struct input *input = inputs; batch && input; input = input->next) {
        const struct input *first = inputs;
        while (!shares_folder(input, first))
            first = first->next;
        for (size_t i = 0; first == input && i < COUNT_OF(families); i++)
            if (fnmatch(families[i]->pattern, input->file->real, 0) == 0)
                plan_folder(batch, input, i);
    }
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

struct batch *batch_plan(struct input *inputs)
{
    (void)inputs;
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

void batch_fetch(struct batch *batch)
{
    (void)batch;
}

#endif
