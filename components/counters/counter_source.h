/* Makes a source, as base/source.h describes it, of a native event table and the sets of set.h.
 *
 * Ownership: the source is static; its sets and texts are as base/source.h says.
 * Threads: as base/source.h says of each function. */
#pragma once

#include "counters/set.h"

/* Defines `tare_NAME_source`. The file that uses it must first define a `struct native_table table`
 * and the functions `probe`, `lookup` and `explain`. */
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
    static int check(int code, char *reason, size_t size)                                          \
    {                                                                                              \
        return set_check(&table, code, reason, size);                                              \
    }                                                                                              \
    static void forget_events(void)                                                                \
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
        .shutdown = forget_events,                                                                 \
        .set_max = COUNTER_SET_MAX,                                                                \
        .read_or = set_read_or,                                                                    \
        .tolerate_failures = set_tolerate_failures,                                                \
        .extent = extent,                                                                          \
        .check = check,                                                                            \
    }
