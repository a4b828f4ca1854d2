#include "counters/classes/layers.h"

#include <string.h>

enum {
    DEPTH_MAX = 8 /* the kernel's limit for interfaces */
};

struct descent {
    const struct native_event *event;
    const char *folder;
    struct lower_devices (*lower_of)(const char *folder, const char *device);
    FILE *out;
};

static void descend(const struct descent *descent, const char *device, const char *above, int depth)
{
    struct lower_devices lower = descent->lower_of(descent->folder, device);
    struct path layers = path_of("/%s%s", device, above);
    const char *kind = descent->event->files.items->extent;
    bool lowest = true;

    if (lower.whole.text[0] && depth < DEPTH_MAX) {
        descend(descent, lower.whole.text, layers.text, depth + 1);
        lowest = false;
    }
    for (const char *name; depth < DEPTH_MAX && (name = listing_next(&lower.listing));) {
        if (starts_with(name, lower.prefix)) {
            descend(descent, name + strlen(lower.prefix), layers.text, depth + 1);
            lowest = false;
        }
    }
    if (lowest)
        fprintf(descent->out, "%s%s\n", kind, layers.text);
    listing_free(&lower.listing);
}

void layers_write_extent(const struct native_event *event, const char *folder,
                         struct lower_devices (*lower_of)(const char *folder, const char *device),
                         FILE *out)
{
    descend(&(struct descent){event, folder, lower_of, out}, event->place, "", 0);
}
