/* Sets of counter events: the functions of struct tare_source that both counter sources share. */
#pragma once

#include "counters/native_table.h"

enum {
    COUNTER_SET_MAX = 4096
};

struct share;

struct tare_set *set_create(struct native_table *table);
void set_destroy(struct tare_set *set);
int set_add(struct tare_set *set, int code);
void set_remove(struct tare_set *set, int slot);
int set_start(struct tare_set *set);
int set_reset(struct tare_set *set);
void set_stop(struct tare_set *set);
int set_read(struct tare_set *set, const long long **values);
int set_read_or(struct tare_set *set, const long long **values, int failure);
int set_read_fresh(struct tare_set *set, const long long **values);
int set_status(const struct tare_set *set, int slot);
void set_hold(struct tare_set *set);

/* For a caller that reads a running set with no free slot by itself, and on one thread.
 *
 * Where the set has a share for each slot, the caller gives input_read its input, and takes
 * share_value. Otherwise it calls set_refresh. Neither way is a point of cancellation. After
 * set_refresh, or when input_read returns false, set_take_slot has the value and slot_take_status.
 */
const struct share *set_inline_share(const struct tare_set *set, int slot);
void set_refresh(struct tare_set *set);
unsigned set_take_slot(struct tare_set *set, int slot, int64_t *value);

/* Makes a running set count on from what its files show, so that other sets agree with it. */
void set_count_as_shown(struct tare_set *set);

/* Of a running set: how old a value that it reads may be, or 0; and a hash of the slot's files. */
uint64_t set_renewal_ns(const struct tare_set *set, int slot);
uint64_t set_files_hash(const struct tare_set *set, int slot);

/* Defines the table `tare_NAME_source`. The file supplies `table`, probe, lookup and explain. */
#define COUNTER_SOURCE(NAME, DESCRIPTION)                                                          \
    static int next(int code)                                                                      \
    {                                                                                              \
        return native_table_next(&table, code);                                                    \
    }                                                                                              \
    static int describe(int code, struct tare_event_info *info)                                    \
    {                                                                                              \
        return native_table_describe(&table, code, info);                                          \
    }                                                                                              \
    static struct tare_set *create(void)                                                           \
    {                                                                                              \
        return set_create(&table);                                                                 \
    }                                                                                              \
    static char *extent(int code)                                                                  \
    {                                                                                              \
        return native_table_extent(&table, code);                                                  \
    }                                                                                              \
    static void forget(void)                                                                       \
    {                                                                                              \
        native_table_clear(&table);                                                                \
    }                                                                                              \
    const struct tare_source tare_##NAME##_source = {                                              \
        .size = sizeof(struct tare_source),                                                        \
        .name = #NAME,                                                                             \
        .description = (DESCRIPTION),                                                              \
        .probe = probe,                                                                            \
        .next = next,                                                                              \
        .lookup = lookup,                                                                          \
        .describe = describe,                                                                      \
        .explain = explain,                                                                        \
        .create = create,                                                                          \
        .destroy = set_destroy,                                                                    \
        .add = set_add,                                                                            \
        .remove = set_remove,                                                                      \
        .start = set_start,                                                                        \
        .reset = set_reset,                                                                        \
        .stop = set_stop,                                                                          \
        .read = set_read,                                                                          \
        .read_fresh = set_read_fresh,                                                              \
        .status = set_status,                                                                      \
        .shutdown = forget,                                                                        \
        .set_max = COUNTER_SET_MAX,                                                                \
        .read_or = set_read_or,                                                                    \
        .tolerate_failures = set_hold,                                                             \
        .extent = extent,                                                                          \
    }
