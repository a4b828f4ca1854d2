/* Sets of counter events: the functions of struct tare_source that both counter sources share. */
#pragma once

#include "counters/catalog.h"

struct tare_set *set_create(struct catalog *catalog);
void set_destroy(struct tare_set *set);
int set_add(struct tare_set *set, int code);
void set_remove(struct tare_set *set, int slot);
int set_start(struct tare_set *set);
int set_reset(struct tare_set *set);
void set_stop(struct tare_set *set);
int set_read(struct tare_set *set, const long long **values);
int set_read_fresh(struct tare_set *set, const long long **values);
int set_status(const struct tare_set *set, int slot);

/* Defines the table `tare_NAME_source`. The file supplies `catalog`, probe, lookup and explain. */
#define COUNTER_SOURCE(NAME, DESCRIPTION)                                                          \
    static int next(int code)                                                                      \
    {                                                                                              \
        return catalog_next(&catalog, code);                                                       \
    }                                                                                              \
    static int describe(int code, struct tare_event_info *info)                                    \
    {                                                                                              \
        return catalog_describe(&catalog, code, info);                                             \
    }                                                                                              \
    static struct tare_set *create(void)                                                           \
    {                                                                                              \
        return set_create(&catalog);                                                               \
    }                                                                                              \
    static void forget(void)                                                                       \
    {                                                                                              \
        catalog_clear(&catalog);                                                                   \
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
    }
