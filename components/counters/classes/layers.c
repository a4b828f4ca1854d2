#include "counters/classes/layers.h"

#include <string.h>

enum {
    DEPTH_MAX = 8 /* the kernel's limit for interfaces */
};

struct layer_search {
    const struct native_event *event;
    const char *folder;
    struct lower_devices (*lower_of)(const char *folder, const char *device);
    FILE *out;
};

static void descend(const struct layer_search *search, const char *device, const char *above,
                    int depth)
{
    struct lower_devices lower = search->lower_of(search->folder, device);
    struct path layers = path_of("/%s%s", device, above);
    const char *kind = search->event->files.items->extent;
    bool lowest = true;

    if (lower.whole.text[0] && depth < DEPTH_MAX) {
        descend(search, lower.whole.text, layers.text, depth + 1);
        lowest = false;
    }
    for (const char *name; (name = listing_next(&lower.listing));) {
        if (depth < DEPTH_MAX && starts_with(name, lower.prefix)) {
            descend(search, name + strlen(lower.prefix), layers.text, depth + 1);
            lowest = false;
        }
    }
    if (lowest)
        fprintf(search->out, "%s%s\n", kind, layers.text);
    listing_free(&lower.listing);
}

void layers_write_extent(const struct native_event *event, const char *folder,
                         struct lower_devices (*lower_of)(const char *folder, const char *device),
                         FILE *out)
{
    struct layer_search search = {
        .event = event, .folder = folder, .lower_of = lower_of, .out = out};

    descend(&search, event->location, "", 0);
}
