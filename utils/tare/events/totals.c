#include "totals.h"

#include <string.h>

#include "analysis/memory.h"
#include "base/log.h"
#include "base/names.h"

struct candidate {
    struct reading *reading;
    ARRAY(char *) lines;
    char *text;
    bool included; /* other events count all that it does, and more */
};

/* The lines of the events that count, and the paths above those. */
struct covered {
    struct tare_names wholly, partly;
};

static void split_extent(struct candidate *candidate)
{
    char *rest;

    for (char *line = strtok_r(candidate->text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        *PUSH(&candidate->lines) = line;
}

static int by_preference(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int order = COMPARE(a->reading->event->info.last_resort, b->reading->event->info.last_resort);

    return order                              ? order
           : a->included != b->included       ? COMPARE(a->included, b->included)
           : a->lines.count != b->lines.count ? COMPARE(b->lines.count, a->lines.count)
                                              : COMPARE(a->reading, b->reading);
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

static void mark_included(struct candidate *candidates, size_t count)
{
    struct tare_names lines = {0};

    for (size_t i = 0; i < count; i++)
        EACH (line, &candidates[i].lines)
            if (!candidates[i].reading->event->info.last_resort)
                must(tare_names_add(&lines, *line) >= 0 ? &lines : NULL);
    for (size_t i = 0; i < count; i++) {
        candidates[i].included = true;
        EACH (line, &candidates[i].lines)
            candidates[i].included &= lies_below(&lines, *line);
    }
    tare_names_free(&lines);
}

static bool cover(struct covered *covered, const struct candidate *candidate)
{
    const struct named_event *event = candidate->reading->event;
    size_t repeated = 0, overlapping = 0;

    EACH (line, &candidate->lines) {
        repeated +=
            tare_names_find(&covered->wholly, *line) >= 0 || lies_below(&covered->wholly, *line);
        overlapping += tare_names_find(&covered->partly, *line) >= 0;
    }
    if (repeated || overlapping) {
        if (repeated < candidate->lines.count && !event->info.last_resort)
            tare_log("the totals of regions leave out %s, of which other events count a part",
                     event->name);
        return false;
    }
    EACH (line, &candidate->lines) {
        bool added = tare_names_add(&covered->wholly, *line) >= 0;
        while (added && cut_last_part(*line))
            added = tare_names_add(&covered->partly, *line) >= 0;
        must(added ? covered : NULL);
    }
    return true;
}

void totals_choose(struct watch *watch)
{
    ARRAY(struct candidate) candidates = {0};
    struct covered covered = {0};

    EACH (reading, &watch->readings) {
        const struct named_event *event = reading->event;
        bool has_extents = event->source && event->source->extent;
        char *text = has_extents && !event->info.gauge ? event->source->extent(event->code) : NULL;
        reading->in_total = !has_extents;
        if (text)
            *PUSH(&candidates) = (struct candidate){.reading = reading, .text = text};
    }
    EACH (candidate, &candidates)
        split_extent(candidate);
    mark_included(candidates.items, candidates.count);
    SORT(&candidates, by_preference);
    EACH (candidate, &candidates) {
        candidate->reading->in_total = cover(&covered, candidate);
        free(candidate->lines.items);
        free(candidate->text);
    }
    tare_names_free(&covered.wholly);
    tare_names_free(&covered.partly);
    free(candidates.items);
}
