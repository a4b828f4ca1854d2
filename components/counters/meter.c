#include "counters/meter.h"

#include <pthread.h>

#include "base/descriptor.h"
#include "base/source.h"

static bool parse_track(const struct track *track, const struct file_text *read, uint64_t *reading)
{
    return read->length > 0 && read->length < (ssize_t)sizeof read->text - 1 &&
           parse_reading(&track->counter, read->text, reading);
}

/* The program may have closed the descriptor and given its number to a file of its own. Asking
 * costs a system call, so only a text of another length, or a decrease, is a reason to. */
static bool wants_reopening(const struct input *input, struct file_text *read)
{
    bool failed = false, surprising = read->length != input->length;
    uint64_t reading;

    for (const struct track *track = input->tracks; track && !failed; track = track->next) {
        failed = !parse_track(track, read, &reading);
        surprising |= failed || reading < track->previous;
    }
    if (surprising && !descriptor_is(read->fd, input->file->identity))
        read->length = -EBADF;
    return failed || read->length < 0;
}

/* Returns the error of the tracks that it has flagged. */
static int settle(struct input *input, struct file_text *read)
{
    struct event_file *file = input->file;
    uint64_t reading;
    int error = 0, tracks = 0;

    if (read->length == -EINTR || (wants_reopening(input, read) && event_file_reopen(file, read)))
        event_file_read(file, read);
    if (read->generation % 2 || read->generation != file->generation)
        return 0; /* another thread is replacing the file */
    for (struct track *track = input->tracks; track; track = track->next, tracks++) {
        if (parse_track(track, read, &reading)) {
            track_accept(track, reading, read->generation);
        } else {
            track_reject(track);
            error = read->length < 0 ? (int)read->length : FILE_NO_NUMBER;
        }
    }
    bool plain = !error && tracks == 1 && read->length <= PLAIN_LENGTH_MAX &&
                 parse_plain(read->text, read->length, &reading);
    input->length = error ? 0 : read->length;
    input->plain_length = plain ? read->length : NO_LENGTH;
    return error;
}

void input_forget_failure(struct input *input)
{
    if (input->failing)
        input->file->failing_inputs--;
    input->failing = false;
}

static void accept_text(struct input *input, struct file_text *read)
{
    int saved_errno = errno, error = settle(input, read);

    errno = saved_errno;
    if (!error)
        return input_forget_failure(input);
    if (!input->failing && input->file->failing_inputs++ == 0)
        failure_log(input->file->term.path, failure_of(error, read->text));
    input->failing = true;
}

void input_accept_text(struct input *input, struct file_text *read)
{
    int cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    accept_text(input, read);
    pthread_setcancelstate(cancel_state, NULL);
}

static void accept_fetched(struct input *input)
{
    for (struct track *track = input->tracks; track; track = track->next)
        track_accept(track, input->reading, track->generation);
    input->fetched = false;
    input_forget_failure(input);
}

void meter_read(struct meter *meter)
{
    if (meter->batch)
        batch_fetch(meter->batch);
    for (size_t i = 0; i < meter->inputs.count; i++) {
        struct input *input = meter->inputs.items[i];
        if (input->fetched)
            accept_fetched(input);
        else if (input->running)
            input_read(input);
    }
}

static void forget_plan(struct meter *meter)
{
    batch_free(meter->batch);
    meter->batch = NULL;
    meter->planned = false;
}

void meter_plan(struct meter *meter)
{
    if (!meter->batched || (meter->planned && batch_is_current(meter->batch)))
        return;
    forget_plan(meter);
    meter->batch = batch_plan(meter->inputs.items, meter->inputs.count);
    meter->planned = true;
}

static void forget_file(struct meter *meter, struct event_file *file)
{
    tare_map_remove(&meter->by_file, (uintptr_t)file, 0);
    event_file_close(file);
    if (!meter->inputs.count) {
        free(meter->inputs.items);
        tare_map_free(&meter->by_file);
        memset(&meter->inputs, 0, sizeof meter->inputs);
    }
}

/* It takes over the caller's use of the file. */
static struct input *input_for(struct meter *meter, struct event_file *file)
{
    uint64_t *known = tare_map_add(&meter->by_file, (uintptr_t)file, 0);

    if (known && *known) {
        event_file_close(file);
        return (struct input *)*known;
    }
    struct input *input = known ? calloc(1, sizeof *input) : NULL;
    struct input **place = input ? ARRAY_APPEND(&meter->inputs) : NULL;
    if (!place) {
        free(input);
        forget_file(meter, file);
        return NULL;
    }
    *input =
        (struct input){.file = file, .plain_length = NO_LENGTH, .index = meter->inputs.count - 1};
    *known = (uintptr_t)input;
    forget_plan(meter);
    return *place = input;
}

static void drop_if_unused(struct meter *meter, struct input *input)
{
    if (input->tracks)
        return;
    struct input *last = meter->inputs.items[--meter->inputs.count];
    meter->inputs.items[last->index = input->index] = last;
    input_forget_failure(input);
    forget_plan(meter);
    forget_file(meter, input->file);
    free(input);
}

static bool same_counter(const struct counter *a, const struct counter *b)
{
    return a->parse == b->parse && a->field == b->field && a->gauge == b->gauge &&
           a->ceiling == b->ceiling && a->range == b->range;
}

static struct track *track_for(struct input *input, const struct counter *counter)
{
    struct track **link = &input->tracks;

    while (*link && !same_counter(&(*link)->counter, counter))
        link = &(*link)->next;
    if (!*link && (*link = calloc(1, sizeof **link)))
        **link = (struct track){.counter = *counter, .input = input};
    return *link;
}

struct track *meter_add(struct meter *meter, struct native_event *event, size_t index,
                        struct failure *failure)
{
    struct event_file *file;
    struct file_text read;

    *failure = (struct failure){.error = native_event_open(event, index, &file)};
    if (failure->error)
        return NULL;
    struct input *input = input_for(meter, file);
    struct track *track = input ? track_for(input, &event->files.items[index].term.counter) : NULL;
    if (!track) {
        if (input)
            drop_if_unused(meter, input);
        failure->error = -ENOMEM;
        return NULL;
    }
    track->users++;
    event_file_read(input->file, &read);
    int error = settle(input, &read);
    if (error && track->status & TARE_READ_FAILED)
        *failure = failure_of(error, read.text);
    return track;
}

void meter_remove(struct meter *meter, struct track *track)
{
    struct input *input = track->input;
    struct track **link = &input->tracks;

    if (--track->users)
        return;
    while (*link != track)
        link = &(*link)->next;
    *link = track->next;
    free(track);
    drop_if_unused(meter, input);
}
