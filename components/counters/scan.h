/* How a class of devices tells the native event table what it has. */
#pragma once

#include "base/source.h"
#include "counters/native_event.h"
#include "counters/tree.h"

struct scan {
    struct walk walk;
    struct native_table *table;
    const char *root;
    const char *wanted; /* a name that is being looked up, or NULL for all */
    bool counting;      /* events are only counted; a class may add to `count` itself */
    int count;
    bool summary_counted[2]; /* `all` and `local`, of the bytes sent and received */
    struct native_event *last;
};

/* An event named GROUP:LEAF. */
struct offer {
    const char *group; /* encoded, as by `label_of` */
    const char *leaf;  /* any text; NULL if the group is the whole name */
    const char *unit, *about;
    const char *place; /* ends the description */
    struct term term;

    /* Bytes and energy have an extent, as in struct tare_source. Where that is costly to find,
     * `write_extent` makes it from the entry when it is asked for. */
    const char *extent;
    void (*write_extent)(const struct native_event *event, FILE *out);

    struct port_link (*link_of)(const char *port); /* only the nearest port's terms count */
    bool last_resort, power_meter;                 /* see struct tare_event_info */
    bool adds; /* a term of the event that this scan has already been offered */
};

struct label {
    char text[TARE_EVENT_NAME_MAX + 1];
};

/* The prefix, then a device's name as a part of an event's. */
struct label label_of(const char *prefix, const char *device);

/* Whether events that start with `prefix` matter. A class skips the devices that do not, which is
 * what keeps a lookup quick in a large tree. */
bool scan_wants(const struct scan *scan, const char *prefix);

/* A folder's names: in version order, unless they are only counted. */
struct listing scan_folder(struct scan *scan, const char *path);

/* False if this scan has given the name to another event. */
bool scan_offer(struct scan *scan, const struct offer *offer);

/* A row of a class's table of the files that it knows. */
struct fact {
    const char *pattern; /* for fnmatch; the table ends with "*" */
    const char *unit, *about;
    unsigned bits; /* of a narrow counter */
    bool gauge;
};

const struct fact *fact_about(const struct fact *facts, const char *name);

/* The classes of the sysfs source. To add one, write its file and list it in sysfs.c. */
void scan_net(struct scan *scan), scan_block(struct scan *scan), scan_powercap(struct scan *scan),
    scan_hwmon(struct scan *scan), scan_thermal(struct scan *scan), scan_numa(struct scan *scan),
    scan_cxi(struct scan *scan), scan_cray(struct scan *scan), scan_named_file(struct scan *scan);
