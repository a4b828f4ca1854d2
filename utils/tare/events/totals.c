#include "totals.h"

#include <string.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "base/names.h"

/* An event that may go into a total. Its lines are paths that say what it counts; see `extent` in
 * base/source.h. */
struct total_candidate {
    struct watched_event *reading;
    ARRAY(char *) lines; /* they point into `text` */
    char *text;
    bool included; /* other events count all that it does, and more */
};

/* What the chosen events count. */
struct covered_paths {
    struct tare_names wholly; /* their lines */
    struct tare_names partly; /* the paths above those */
};

static void split_extent(struct total_candidate *candidate)
{
    char *rest;

    for (char *line = strtok_r(candidate->text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        *PUSH(&candidate->lines) = line;
}

static int by_preference(const void *left, const void *right)
{
    const struct total_candidate *a = left, *b = right;
    int order = COMPARE(a->reading->event->info.last_resort, b->reading->event->info.last_resort);

    if (order)
        return order;
    if (a->included != b->included)
        return COMPARE(a->included, b->included);
    if (a->lines.count != b->lines.count)
        return COMPARE(b->lines.count, a->lines.count);
    return COMPARE(a->reading, b->reading);
}

static bool cut_last_part(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        *slash = '\0';
    return slash;
}

static bool lies_below(const struct tare_names *lines, const char *line)
{
    OWNED *path = text_of("%s", line);

    while (cut_last_part(path))
        if (tare_names_find(lines, path) >= 0)
            return true;
    return false;
}

static void mark_included(struct total_candidate *candidates, size_t count)
{
    struct tare_names lines = {0};

    for (size_t i = 0; i < count; i++)
        EACH (line, &candidates[i].lines)
            if (!candidates[i].reading->event->info.last_resort)
                number_of_text(&lines, *line);
    for (size_t i = 0; i < count; i++) {
        candidates[i].included = true;
        EACH (line, &candidates[i].lines)
            candidates[i].included &= lies_below(&lines, *line);
    }
    tare_names_free(&lines);
}

/* Chooses the candidate, and returns true, unless a chosen event counts any of the same. */
static bool choose_if_new(struct covered_paths *covered, const struct total_candidate *candidate)
{
    const struct named_event *event = candidate->reading->event;
    size_t repeated = 0, overlapping = 0;

    EACH (line, &candidate->lines) {
        if (tare_names_find(&covered->wholly, *line) >= 0 || lies_below(&covered->wholly, *line))
            repeated++;
        if (tare_names_find(&covered->partly, *line) >= 0)
            overlapping++;
    }
    if (repeated || overlapping) {
        if (repeated < candidate->lines.count && !event->info.last_resort)
            tare_log("the totals of regions leave out %s, of which other events count a part",
                     event->name);
        return false;
    }
    EACH (line, &candidate->lines) {
        number_of_text(&covered->wholly, *line);
        while (cut_last_part(*line))
            number_of_text(&covered->partly, *line);
    }
    return true;
}

void totals_choose(struct watch *watch)
{
    ARRAY(struct total_candidate) candidates = {0};
    struct covered_paths covered = {0};

    EACH (reading, &watch->readings) {
        const struct named_event *event = reading->event;
        bool has_extents = event->source && event->source->extent;
        char *text = has_extents && !event->info.gauge ? event->source->extent(event->code) : NULL;
        reading->in_total = !has_extents;
        if (text)
            *PUSH(&candidates) = (struct total_candidate){.reading = reading, .text = text};
    }
    EACH (candidate, &candidates)
        split_extent(candidate);
    mark_included(candidates.items, candidates.count);
    SORT(&candidates, by_preference);
    EACH (candidate, &candidates) {
        candidate->reading->in_total = choose_if_new(&covered, candidate);
        free(candidate->lines.items);
        free(candidate->text);
    }
    tare_names_free(&covered.wholly);
    tare_names_free(&covered.partly);
    free(candidates.items);
}
