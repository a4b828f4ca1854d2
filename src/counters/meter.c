#include "counters/meter.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/hot.h"
#include "base/source.h"
#include "counters/batch.h"

#define SPACE " \t\r\n"
#define SET(field, value) atomic_store_explicit(&(field), (value), memory_order_relaxed)
#define GET(field) atomic_load_explicit(&(field), memory_order_relaxed)

enum {
    TEXT_MAX = 512 /* a block device's stat has 17 numbers of up to 20 digits */
};

static const char *find_field(const struct counter *counter, const char *text)
{
    if (counter->column) {
        for (unsigned column = 1; text += strspn(text, SPACE), column < counter->column; column++)
            text += strcspn(text, SPACE);
        return text;
    }
    size_t length = strlen(counter->key);
    while (*text && (strncmp(text, counter->key, length) != 0 || text[length] != ' ')) {
        text += strcspn(text, "\n");
        text += *text == '\n';
    }
    return *text ? text + length : text;
}

/* strtoull would take "-1" for a huge count, and "N/A" for 0. */
HOT bool parse(const struct counter *counter, const char *text, uint64_t *number)
{
    bool alone = !counter->column && !counter->key;
    char *end;

    if (RARELY(!alone))
        text = find_field(counter, text);
    if (RARELY(*text <= ' '))
        text += strspn(text, SPACE);
    const char *digits = text + (counter->gauge && *text == '-');
    if (RARELY(*digits < '0' || *digits > '9'))
        return false;
    int base = digits[1] == 'x' ? 16 : 10;
    errno = 0;
    *number = counter->gauge ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
    if (RARELY(errno))
        return false;
    if (alone)
        return (end[0] == '\n' && !end[1]) || !end[strspn(end, SPACE)];
    return !*end || isspace((unsigned char)*end);
}

static uint64_t unwrap(struct track *track, uint64_t reading, bool replaced)
{
    /* No real counter wraps faster than this, whatever range it claims. */
    const uint64_t quickest_wrap_ns = UINT64_C(10000000000);
    uint64_t now = clock_ns(CLOCK_MONOTONIC_COARSE), gap = now - track->previous_ns;

    track->previous_ns = now;
    if (track->primed && gap > track->counter.wrap_ns && gap > quickest_wrap_ns)
        track->gaps++;
    if (replaced || (reading < track->previous && track->previous > track->counter.range)) {
        track->resets++;
        return 0; /* energy does not restart from 0 with its driver */
    }
    return reading - track->previous + (reading < track->previous ? track->counter.range : 0);
}

static uint64_t unusual_rise(struct track *track, uint64_t reading, unsigned generation)
{
    bool replaced = track->primed && generation != track->generation;
    uint64_t rise = track->counter.range ? unwrap(track, reading, replaced) : reading;

    if (!track->primed)
        rise = 0;
    else if (!track->counter.range)
        track->resets++;
    track->generation = generation;
    track->primed = true;
    return rise;
}

HOT void accept(struct track *track, uint64_t reading, unsigned generation)
{
    uint64_t rise = reading - track->previous;

    if (track->counter.gauge) {
        SET(track->value, reading);
    } else {
        if (RARELY(reading < track->previous || generation != track->generation || !track->primed ||
                   track->counter.range))
            rise = unusual_rise(track, reading, generation);
        track->previous = reading;
        SET(track->value, GET(track->value) + rise);
    }
    track->failure_logged = false;
    /* Release: whoever sees the failure end sees the value that ended it. */
    atomic_store_explicit(&track->status,
                          reading && reading == track->counter.ceiling ? TARE_SATURATED : 0,
                          memory_order_release);
}

static void reject(struct track *track, int error, const char *text)
{
    bool logged = false;

    for (const struct track *other = track->input->tracks; other; other = other->next)
        logged |= other->failure_logged;
    if (!logged)
        file_log_failure(track->input->file->path, error, text);
    track->failure_logged = true;
    track->status |= TARE_READ_FAILED;
}

/* Returns the last error. A first try stops at one, and leaves the complaint to the second. */
HOT int read_file(struct input *input, bool first_try)
{
    struct file *file = input->file;
    char text[TEXT_MAX];
    unsigned generation = file->generation;
    ssize_t length = pread(GET(file->fd), text, sizeof text - 1, 0);
    int error = length < 0 ? -errno : 0, result = 0;

    if (RARELY(generation % 2 || generation != file->generation))
        return 0; /* another thread is replacing the file */
    text[length < 0 ? 0 : length] = '\0';
    for (struct track *track = input->tracks; track; track = track->next) {
        uint64_t reading;
        if (!error && length < TEXT_MAX - 1 && parse(&track->counter, text, &reading)) {
            accept(track, reading, generation);
            continue;
        }
        result = error ? error : FILE_NO_NUMBER;
        if (first_try && (result == -EINTR || file_reopen(file)))
            return -ERESTART;
        first_try = false;
        reject(track, result, text);
    }
    return result;
}

static __attribute__((noinline)) int read_file_again(struct input *input)
{
    return read_file(input, false);
}

HOT int read_input(struct input *input)
{
    int error = read_file(input, true);

    return RARELY(error == -ERESTART) ? read_file_again(input) : error;
}

void meter_read(struct meter *meter)
{
    if (meter->batch)
        batch_fetch(meter->batch);
    for (struct input *input = meter->inputs; input; input = input->next) {
        if (input->fetched) {
            for (struct track *track = input->tracks; track; track = track->next)
                accept(track, input->reading, track->generation);
            input->fetched = false;
        } else if (input->running) {
            read_input(input);
        }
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
    meter->batch = batch_plan(meter->inputs);
    meter->planned = true;
}

static struct input *input_for(struct meter *meter, struct file *file)
{
    struct input **link = &meter->inputs;

    while (*link && (*link)->file != file)
        link = &(*link)->next;
    if (*link || !(*link = calloc(1, sizeof **link))) {
        file_release(file);
        return *link;
    }
    (*link)->file = file;
    forget_plan(meter);
    return *link;
}

static void drop_if_unused(struct meter *meter, struct input *input)
{
    struct input **link = &meter->inputs;

    if (input->tracks)
        return;
    while (*link != input)
        link = &(*link)->next;
    *link = input->next;
    forget_plan(meter);
    file_release(input->file);
    free(input);
}

static bool same_counter(const struct counter *a, const struct counter *b)
{
    return a->key == b->key && a->column == b->column && a->gauge == b->gauge &&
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

int meter_add(struct meter *meter, const struct term *term, struct track **added)
{
    struct file *file;
    int error = file_acquire(term->path, &file);

    if (error)
        return error;
    struct input *input = input_for(meter, file);
    struct track *track = input ? track_for(input, &term->counter) : NULL;
    if (!track) {
        if (input)
            drop_if_unused(meter, input);
        file_log_failure(term->path, -ENOMEM, NULL);
        return -ENOMEM;
    }
    track->users++;
    for (struct track *each = input->tracks; each; each = each->next)
        each->failure_logged = false;
    error = read_input(input);
    if (error && track->status & TARE_READ_FAILED) {
        meter_remove(meter, track);
        return error;
    }
    *added = track;
    return 0;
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
