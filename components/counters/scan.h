/* A scan goes through sysfs and fills the native event table. Each class of devices looks at its
 * own folders, and offers the events that it finds there. A scan lists all events, looks for one
 * name, or only counts. It reads folders and identity files, and never a counter.
 *
 * Ownership: the table copies an offer's texts, except `unit` and `about`, which must be static.
 * Threads: a scan runs under the lock of lock.h. */
#pragma once

#include "base/source.h"
#include "counters/native_event.h"
#include "counters/tree.h"

struct scan {
    struct walk walk;
    struct native_table *table;
    const char *root;   /* /sys, or what stands for it */
    const char *wanted; /* a name that is being looked up, or NULL for all */
    bool only_counts;   /* nothing enters the table; a class may add to `count` itself */
    int count;
    bool has_counted_all_and_local[2]; /* of tx_bytes, and of rx_bytes */
    struct native_event *last;         /* of those that it has listed */
};

/* An event named GROUP:LEAF. */
struct offer {
    const char *group; /* encoded, as by `encode_device` */
    const char *leaf;  /* any text; NULL if the group is the whole name */
    const char *unit;
    const char *about, *location; /* the description is "ABOUT (LOCATION)" */
    struct term term;

    /* Bytes and energy have an extent, as in struct tare_source. Where that is costly to find,
     * `write_extent` makes it from the entry when it is asked for. */
    const char *extent;
    void (*write_extent)(const struct native_event *event, FILE *out);

    struct port_link (*link_of)(const char *port); /* only the nearest port's terms count */
    bool last_resort, power_meter;                 /* see struct tare_event_info */
    bool is_further_term; /* if this scan already has the name, the term is added to that event */
};

struct encoded_name {
    char text[TARE_EVENT_NAME_MAX + 1];
};

/* The prefix, then a device's name encoded as a part of an event's; see base/event_name.h. */
struct encoded_name encode_device(const char *prefix, const char *device);

/* Whether events that start with `prefix` matter. A class skips the devices that do not, which is
 * what keeps a lookup quick in a large tree. */
bool scan_wants(const struct scan *scan, const char *prefix);

/* A folder's names: in version order, unless they are only counted. */
struct listing scan_folder(struct scan *scan, const char *path);

/* False if this scan has given the name to another event. */
bool scan_offer(struct scan *scan, const struct offer *offer);

/* What is known about the files whose names match a pattern: a row of a class's table. */
struct file_facts {
    const char *pattern; /* for fnmatch; the table ends with "*" */
    const char *unit, *about;
    unsigned bits; /* the width of a counter that sticks at all ones; otherwise 0 */
    bool gauge;
};

/* The first row that matches. */
const struct file_facts *facts_about(const struct file_facts *table, const char *name);
