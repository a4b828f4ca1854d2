/* A source's native event table: the events that it has found so far. They enter it by a scan
 * (see scan.h), when they are listed or looked up.
 *
 * Ownership: the table owns its entries and their names, until native_table_clear.
 * Threads: any thread may call it, but not from a signal handler. Each function takes the lock
 * of lock.h, unless it says otherwise. */
#pragma once

#include "base/names.h"
#include "counters/native_event.h"
#include "counters/scan.h"

struct native_table {
    const char *source; /* its name */
    void (*scan)(struct scan *scan);
    struct tare_names names;             /* gives each event its number */
    ARRAY(struct native_event *) events; /* by number */
    int first_listed;                    /* a number, or -1 */
    unsigned scans;                      /* how many there have been */
};

/* An event's code is twice its number, plus one for its ":status". */
static inline bool code_is_status(int code)
{
    return code % 2;
}

/* How many events a listing would have. `walk` is set to the first failure. */
int native_table_count(struct native_table *table, struct walk *walk);

/* As the functions of struct tare_source. */
int native_table_next(struct native_table *table, int code);
int native_table_lookup(struct native_table *table, const char *name);
int native_table_describe(struct native_table *table, int code, struct tare_event_info *info);
char *native_table_extent(struct native_table *table, int code);
void native_table_clear(struct native_table *table);

/* Logs that `name` was not found under this folder of the root. It takes no lock. */
void native_table_explain(const struct native_table *table, const char *name, const char *folder);

/* The caller of these two holds the lock. */

/* NULL if no event has this code. */
struct native_event *native_table_event(const struct native_table *table, int code);

/* Keeps the events of the folder that holds `path` out of the rest of the present listing. Listing
 * reads no counter, so only an add can find that a port serves none. */
void native_table_unlist_folder(struct native_table *table, const char *path);
