/* A source's native event table. Events enter it when they are listed or looked up.
 * An event's code is twice its place in the table, plus one for its ":status". */
#pragma once

#include "base/names.h"
#include "counters/scan.h"

struct event {
    const char *name, *unit, *about;
    char *place;
    ARRAY(struct term) terms; /* they own their texts */
    bool mirror, mixed_units;
    int number, next_listed;
    unsigned scan; /* the latest that offered it */
};

struct catalog {
    const char *source;
    void (*scan)(struct scan *scan);
    struct tare_names names;
    ARRAY(struct event *) events;
    int first_listed;
    unsigned scans;
};

/* As the functions of struct tare_source. They take the lock. */
int catalog_count(struct catalog *catalog, struct walk *walk);
int catalog_next(struct catalog *catalog, int code);
int catalog_lookup(struct catalog *catalog, const char *name);
int catalog_describe(struct catalog *catalog, int code, struct tare_event_info *info);
void catalog_clear(struct catalog *catalog);

/* Logs that `name` was not found under this folder of the root. */
void catalog_explain(const struct catalog *catalog, const char *name, const char *folder);

/* For a caller that holds the lock. NULL for what is no code. */
const struct event *catalog_event(const struct catalog *catalog, int code);
void event_forget_terms(struct event *event);
