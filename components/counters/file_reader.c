#include "counters/file_reader.h"

#include "base/source.h"

static void accept_fetched(struct input *input)
{
    for (struct accumulator *each = input->accumulators; each; each = each->next)
        accumulator_accept(each, input->fetched_reading, each->generation);
    input->is_fetched = false;
    input_forget_failure(input);
}

void file_reader_read(struct file_reader *reader)
{
    if (reader->batch)
        batch_fetch(reader->batch);
    for (size_t i = 0; i < reader->inputs.count; i++) {
        struct input *input = reader->inputs.items[i];
        if (input->is_fetched)
            accept_fetched(input);
        else if (input->running_terms)
            input_read(input);
    }
}

static void forget_plan(struct file_reader *reader)
{
    batch_free(reader->batch);
    reader->batch = NULL;
    reader->is_planned = false;
}

void file_reader_plan(struct file_reader *reader)
{
    if (!reader->may_use_netlink || (reader->is_planned && batch_is_current(reader->batch)))
        return;
    forget_plan(reader);
    reader->batch = batch_plan(reader->inputs.items, reader->inputs.count);
    reader->is_planned = true;
}

/* An empty reader keeps no memory, so it needs no destructor. */
static void forget_file(struct file_reader *reader, struct event_file *file)
{
    tare_map_remove(&reader->inputs_by_file, (uintptr_t)file, 0);
    event_file_close(file);
    if (!reader->inputs.count) {
        free(reader->inputs.items);
        tare_map_free(&reader->inputs_by_file);
        memset(&reader->inputs, 0, sizeof reader->inputs);
    }
}

static struct input *append_input(struct file_reader *reader, struct event_file *file)
{
    struct input *input = calloc(1, sizeof *input);
    struct input **last = input ? ARRAY_APPEND(&reader->inputs) : NULL;

    if (!last) {
        free(input);
        return NULL;
    }
    input->file = file;
    input->plain_length = NO_LENGTH;
    input->index = reader->inputs.count - 1;
    *last = input;
    return input;
}

/* The caller has opened the file, and the reader takes over closing it. */
static struct input *input_for(struct file_reader *reader, struct event_file *file)
{
    uint64_t *known = tare_map_add(&reader->inputs_by_file, (uintptr_t)file, 0);

    if (known && *known) {
        event_file_close(file);
        return (struct input *)*known;
    }
    struct input *input = known ? append_input(reader, file) : NULL;
    if (!input) {
        forget_file(reader, file);
        return NULL;
    }
    *known = (uintptr_t)input;
    forget_plan(reader);
    return input;
}

static void drop_if_unused(struct file_reader *reader, struct input *input)
{
    if (input->accumulators)
        return;
    struct input *last = reader->inputs.items[--reader->inputs.count];
    last->index = input->index;
    reader->inputs.items[last->index] = last;
    input_forget_failure(input);
    forget_plan(reader);
    forget_file(reader, input->file);
    free(input);
}

static bool is_same_counter(const struct counter *a, const struct counter *b)
{
    return a->parse == b->parse && a->field == b->field && a->gauge == b->gauge &&
           a->ceiling == b->ceiling && a->range == b->range;
}

static struct accumulator *accumulator_for(struct input *input, const struct counter *counter)
{
    struct accumulator **at = &input->accumulators;

    for (; *at; at = &(*at)->next)
        if (is_same_counter(&(*at)->counter, counter))
            return *at;
    struct accumulator *added = calloc(1, sizeof *added);
    if (!added)
        return NULL;
    added->counter = *counter;
    added->input = input;
    *at = added;
    return added;
}

struct accumulator *file_reader_add(struct file_reader *reader, struct native_event *event,
                                    size_t index, struct failure *failure)
{
    const struct counter *counter = &event->files.items[index].term.counter;
    struct event_file *file;
    struct file_text read;

    *failure = (struct failure){.error = native_event_open(event, index, &file)};
    if (failure->error)
        return NULL;
    struct input *input = input_for(reader, file);
    struct accumulator *accumulator = input ? accumulator_for(input, counter) : NULL;
    if (!accumulator) {
        if (input)
            drop_if_unused(reader, input);
        failure->error = -ENOMEM;
        return NULL;
    }
    accumulator->users++;
    event_file_read(input->file, &read);
    int error = input_feed(input, &read);
    if (error && accumulator->status & TARE_READ_FAILED)
        *failure = failure_of(error, read.text);
    return accumulator;
}

void file_reader_remove(struct file_reader *reader, struct accumulator *accumulator)
{
    struct input *input = accumulator->input;
    struct accumulator **at = &input->accumulators;

    if (--accumulator->users)
        return;
    while (*at != accumulator)
        at = &(*at)->next;
    *at = accumulator->next;
    free(accumulator);
    drop_if_unused(reader, input);
}
