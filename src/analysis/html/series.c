#include "analysis/html/series.h"

#include <assert.h>
#include <sys/param.h>

#include "analysis/counters.h"
#include "analysis/html/numbers.h"

enum {
    POINTS_MAX = 1000000
};

#define RESOLUTION_MAX (INT64_MAX / 4)

/* The points from `first` up to `end` lie in one slice. Those that stay go to `kept`, which may be
 * `first`. Returns their end. */
static struct series_point *keep_extremes(const struct series_point *first,
                                          const struct series_point *end, struct series_point *kept)
{
    const struct series_point *lowest = NULL, *highest = NULL, *not_finite = NULL;

    for (const struct series_point *point = first; point < end; point++) {
        if (!isfinite(point->value)) {
            not_finite = point;
            continue;
        }
        if (!lowest || point->value < lowest->value)
            lowest = point;
        if (!highest || point->value >= highest->value)
            highest = point;
    }
    for (const struct series_point *point = first; point < end; point++)
        if (point == lowest || point == highest || point == not_finite)
            *kept++ = *point;
    return kept;
}

static struct series_point *keep_sum(const struct series_point *first,
                                     const struct series_point *end, struct series_point *kept)
{
    *kept = *first;
    while (++first < end)
        kept->value += first->value;
    return kept + 1;
}

static void thin(struct series *series, int64_t resolution)
{
    struct series_point *first = series->points.items, *kept = first,
                        *end = first + series->points.count;

    assert(resolution > 0);
    while (first < end) {
        struct series_point *next = first;
        while (next < end && next->time / resolution == first->time / resolution)
            next++;
        if (series->type == SERIES_MARKS)
            kept = keep_sum(first, next, kept);
        else
            kept = keep_extremes(first, next, kept);
        first = next;
    }
    series->points.capacity = series->points.count = kept - series->points.items;
    series->points.items =
        must(reallocarray(series->points.items, series->points.count, sizeof *kept));
}

static void thin_all(struct series_set *set)
{
    set->points = 0;
    EACH (series, &set->list) {
        thin(series, set->resolution);
        set->points += series->points.count;
    }
}

bool series_reduce(struct series_set *set)
{
    size_t before = set->points;

    set->resolution = MAX(set->resolution, 1);
    thin_all(set);
    while (set->points > before / 2 && set->resolution < RESOLUTION_MAX) {
        set->resolution *= 2;
        thin_all(set);
    }
    set->points_kept_last = set->points;
    return set->points < before;
}

static enum series_type type_of(const struct trace *trace, const struct trace_event *event)
{
    if (event->type == TRACE_MARK)
        return SERIES_MARKS;
    if (event->type == TRACE_VALUE || trace->names.items[event->name].flags & NAME_GAUGE)
        return SERIES_VALUES;
    return SERIES_RATES;
}

static double take_sample(struct series *series, const struct trace_event *event)
{
    double rise = (double)event->sample - (double)series->latest_sample,
           ns = (double)(event->time - series->latest_time);
    bool has_rate = series->count && ns > 0 && rise_is_known(series->latest_status, event->flags);

    series->latest_time = event->time;
    series->latest_sample = event->sample;
    series->latest_status = event->flags;
    if (series->type == SERIES_RATES)
        return has_rate ? 1e9 * rise / ns : NAN;
    return event->flags & TARE_READ_FAILED ? NAN : (double)event->sample;
}

static double take_value(struct series *series, const struct trace_event *event)
{
    if (event->type == TRACE_MARK)
        return 1;
    if (event->type != TRACE_VALUE)
        return take_sample(series, event);
    if (!isfinite(event->value))
        series->not_finite++;
    return event->value;
}

void series_add(struct series_set *set, const struct trace *trace, const struct trace_event *event)
{
    enum series_type type = type_of(trace, event);
    uint64_t *number = map_at(&set->numbers, (uint64_t)event->thread << 2 | type, event->name);

    if (!*number) {
        *PUSH(&set->list) =
            (struct series){.thread = event->thread, .name = event->name, .type = type};
        *number = set->list.count;
    }
    struct series *series = AT(&set->list, *number - 1);
    double value = take_value(series, event);

    series->count++;
    *APPEND(&series->points) = (struct series_point){event->time, value};
    set->points++;
    if (set->points > MAX(POINTS_MAX, 2 * set->points_kept_last))
        series_reduce(set);
}

void series_write(const struct series_set *set, FILE *out)
{
    put_number(out, set->resolution);
    put_number(out, set->list.count);
    EACH (series, &set->list) {
        uint64_t head[] = {series->thread, series->name,       series->type,
                           series->count,  series->not_finite, series->points.count};
        for (size_t i = 0; i < COUNT_OF(head); i++)
            put_number(out, head[i]);
        EACH (point, &series->points)
            put_number(out, point->time - (point == series->points.items ? 0 : point[-1].time));
        EACH (point, &series->points)
            put_double(out, point->value);
    }
}

void series_free(struct series_set *set)
{
    EACH (series, &set->list)
        free(series->points.items);
    free(set->list.items);
    tare_map_free(&set->numbers);
}
