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

static const struct netlink_family *const families[] = {&net_family, &rdma_family};

struct netlink_batch {
    unsigned forks; /* counters_forks, when it was planned */
    ARRAY(struct folder_query *) queries;
    struct netlink_socket sockets[COUNT_OF(families)]; /* each is opened when it is first needed */
};

static int compare_folders(const struct input *a, const struct input *b)
{
    size_t length = basename(a->file->real_path) - a->file->real_path;
    size_t other = basename(b->file->real_path) - b->file->real_path;

    if (length != other)
        return length < other ? -1 : 1;
    return memcmp(a->file->real_path, b->file->real_path, length);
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
    return file->of_kernel && path_identity(file->real_path) == file->identity;
}

static struct folder_query *create_query(struct input *const *inputs, size_t count)
{
    struct folder_query *query = calloc(1, sizeof *query + count * sizeof *query->files);

    for (size_t i = 0; query && i < count; i++)
        if (is_live_sysfs(inputs[i]->file))
            query->files[query->count++] = (struct queried_file){
                .input = inputs[i], .name = basename(inputs[i]->file->real_path)};
    return query;
}

/* `path` is that of a file in the query's folder. False if netlink serves none of its files. */
static bool prepare_query(struct folder_query *query, const char *path)
{
    struct path folder = path_of("%.*s", (int)(basename(path) - path), path);

    if (query->count < query->family->min_files)
        return false;
    if (!netlink_open(query->netlink, query->family->protocol))
        return false;
    if (!query->family->prepare(query, folder.text))
        return false;
    return query->count > 0;
}

/* The inputs are those of one folder, and `kind` is an index of `families`. */
static void plan_folder(struct netlink_batch *batch, struct input *const *inputs, size_t count,
                        size_t kind)
{
    const struct netlink_family *family = families[kind];
    const char *path = inputs[0]->file->real_path;

    if (count < family->min_files || fnmatch(family->pattern, path, 0) != 0)
        return;
    struct folder_query *query = create_query(inputs, count);
    if (!query)
        return;
    query->family = family;
    query->netlink = &batch->sockets[kind];
    struct folder_query **last = prepare_query(query, path) ? ARRAY_APPEND(&batch->queries) : NULL;
    if (last)
        *last = query;
    else
        free(query);
}

static void plan_folders(struct netlink_batch *batch, struct input *const *inputs, size_t count)
{
    struct input **sorted = calloc(count + 1, sizeof *sorted);

    if (!sorted)
        return;
    memcpy(sorted, inputs, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_folder);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_folders(sorted[first], sorted[end]) == 0)
            end++;
        for (size_t kind = 0; kind < COUNT_OF(families); kind++)
            plan_folder(batch, sorted + first, end - first, kind);
    }
    free(sorted);
}

struct netlink_batch *batch_plan(struct input *const *inputs, size_t count)
{
    bool possible = count && strcmp(tare_sysfs_root(), "/sys") == 0;
    struct netlink_batch *batch = possible ? calloc(1, sizeof *batch) : NULL;

    if (batch)
        plan_folders(batch, inputs, count);
    if (!batch || !batch->queries.count) {
        batch_free(batch);
        return NULL;
    }
    batch->forks = counters_forks;
    return batch;
}

void batch_free(struct netlink_batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        descriptor_close(batch->sockets[i].fd, batch->sockets[i].identity);
    for (size_t i = 0; i < batch->queries.count; i++)
        free(batch->queries.items[i]);
    free(batch->queries.items);
    free(batch);
}

bool batch_is_current(const struct netlink_batch *batch)
{
    return !batch || batch->forks == counters_forks;
}

bool batch_serves(const struct netlink_batch *batch, const struct input *input)
{
    for (size_t i = 0; batch && i < batch->queries.count; i++)
        for (unsigned file = 0; file < batch->queries.items[i]->count; file++)
            if (batch->queries.items[i]->files[file].input == input)
                return true;
    return false;
}

void batch_fetch(struct netlink_batch *batch)
{
    for (size_t i = 0; batch_is_current(batch) && i < batch->queries.count; i++) {
        struct folder_query *query = batch->queries.items[i];
        bool running = false;
        for (unsigned file = 0; file < query->count && !running; file++)
            running = query->files[file].input->running_terms;
        if (running)
            query->family->fetch(query);
    }
}

#else

struct netlink_batch *batch_plan(struct input *const *inputs, size_t count)
{
    (void)inputs;
    (void)count;
    return NULL;
}

void batch_free(struct netlink_batch *batch)
{
    (void)batch;
}

bool batch_is_current(const struct netlink_batch *batch)
{
    (void)batch;
    return true;
}

bool batch_serves(const struct netlink_batch *batch, const struct input *input)
{
    (void)batch;
    (void)input;
    return false;
}

void batch_fetch(struct netlink_batch *batch)
{
    (void)batch;
}

#endif
