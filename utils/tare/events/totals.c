#include "totals.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/memory.h"
#include "base/names.h"

struct candidate {
    struct reading *reading;
    ARRAY(char *) lines;
    char *text;
    int depth; /* of its widest line */
};

/* The lines of the events that count, and the paths above those. */
struct covered {
    struct tare_names wholly, partly;
};

static void split_extent(struct candidate *candidate)
{
    char *rest;

    candidate->depth = INT_MAX;
    for (char *line = strtok_r(candidate->text, "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest)) {
        int depth = 0;
        for (const char *slash = line; (slash = strchr(slash + 1, '/'));)
            depth++;
        candidate->depth = MIN(candidate->depth, depth);
        *PUSH(&candidate->lines) = line;
    }
}

static int by_preference(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    int mirror = COMPARE(a->reading->event->info.mirror, b->reading->event->info.mirror);

    return mirror                             ? mirror
           : a->depth != b->depth             ? COMPARE(a->depth, b->depth)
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

static bool overlaps(const struct covered *covered, const char *line)
{
    OWNED *path = text_of("%s", line);

    do {
        if (tare_names_find(&covered->wholly, path) >= 0)
            return true;
    } while (cut_last_part(path));
    return tare_names_find(&covered->partly, line) >= 0;
}

static bool cover(struct covered *covered, const struct candidate *candidate)
{
    EACH (line, &candidate->lines)
        if (overlaps(covered, *line))
            return false;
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
