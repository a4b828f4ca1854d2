/* A source's native event table. Events enter it when they are listed or looked up.
 * An event's code is twice its place in the table, plus one for its ":status". */
#pragma once

#include "base/names.h"
#include "counters/native_event.h"
#include "counters/scan.h"

struct native_table {
    const char *source;
    void (*scan)(struct scan *scan);
    struct tare_names names;
    ARRAY(struct native_event *) events;
    int first_listed;
    unsigned scans;
};

/* As the functions of struct tare_source. They take the lock. */
int native_table_count(struct native_table *table, struct walk *walk);
int native_table_next(struct native_table *table, int code);
int native_table_lookup(struct native_table *table, const char *name);
int native_table_describe(struct native_table *table, int code, struct tare_event_info *info);
char *native_table_extent(struct native_table *table, int code);
void native_table_clear(struct native_table *table);

/* Logs that `name` was not found under this folder of the root. */
void native_table_explain(const struct native_table *table, const char *name, const char *folder);

/* These two are for a caller that holds the lock. NULL for what is no code. */
struct native_event *native_table_event(const struct native_table *table, int code);

/* Keeps the events of the folder that holds `path` out of the rest of the present listing. Listing
 * reads no counter, so only an add can find that a port serves none. */
void native_table_unlist_folder(struct native_table *table, const char *path);
