#include "support/events.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counters/tree.h"

void put(const char *path, const char *format, ...)
{
    char text[1024];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    test_write_file(path_of("sys/%s", path).text, "%s\n", text);
    if (!getenv("TARE_SYSFS_ROOT"))
        setenv("TARE_SYSFS_ROOT", path_resolved("sys").text, 1);
}

void put_link(const char *path, const char *target)
{
    put(path, "%s", "");
    unlink(path_of("sys/%s", path).text);
    ck_assert_int_eq(
        symlink(path_of("%s/%s", tare_sysfs_root(), target).text, path_of("sys/%s", path).text), 0);
}

/* The source that a name starts with. Moves the name past that prefix. */
static const struct tare_source *take_source(const char **name)
{
    const struct tare_source *source = &tare_timing_source;

    if (starts_with(*name, "infiniband:::"))
        source = &tare_infiniband_source;
    else if (starts_with(*name, "sysfs:::"))
        source = &tare_sysfs_source;
    *name += strlen(source->name) + strlen(":::");
    return source;
}

struct events start_events(const char *list)
{
    struct events events = {.source = take_source(&list)};
    char *names = strdup(list), *rest = names;

    events.set = events.source->create();
    for (char *name; (name = strsep(&rest, ","));) {
        int code = events.source->lookup(name);
        ck_assert_msg(code >= 0, "%s is unknown: %d", name, code);
        int slot = events.source->add(events.set, code);
        ck_assert_int_eq(slot, events.count++);
    }
    free(names);
    ck_assert_int_eq(events.source->start(events.set), 0);
    return events;
}

void end_events(struct events events)
{
    events.source->destroy(events.set);
}

const char *read_events(struct events events)
{
    static _Thread_local char text[512];
    const long long *values;
    int length = sprintf(text, "%s", events.source->read(events.set, &values) ? "error: " : "");

    for (int i = 0; i < events.count; i++)
        length += sprintf(text + length, "%s%lld", i ? " " : "", values[i]);
    return text;
}

int try_event(const char *name)
{
    const struct tare_source *source = take_source(&name);
    int code = source->lookup(name);
    if (code < 0)
        return code;

    struct tare_set *set = source->create();
    int slot = source->add(set, code);
    source->destroy(set);
    return slot;
}

struct tare_event_info info_of(const char *name)
{
    const struct tare_source *source = take_source(&name);
    struct tare_event_info info = {.size = sizeof info};

    ck_assert_msg(source->describe(source->lookup(name), &info) == 0, "%s is unknown", name);
    return info;
}

const char *listed_names(const struct tare_source *source)
{
    static char names[1 << 20];
    char *end = stpcpy(names, " ");

    for (int code = -1; (code = source->next(code)) >= 0;) {
        struct tare_event_info info = {.size = sizeof info};
        if (source->describe(code, &info) || !*info.unit || !*info.description ||
            strpbrk(info.name, " ,=") || source->lookup(info.name) != code)
            ck_abort_msg("%s is not listed properly", info.name);
        end = stpcpy(stpcpy(end, info.name), " ");
    }
    return names;
}

int descriptor_of(const char *path)
{
    LISTING numbers = walk_folder(NULL, "/proc/self/fd");
    struct path wanted = path_resolved(path_of("sys/%s", path).text);

    for (const char *number; (number = listing_next(&numbers));)
        if (strcmp(path_resolved(path_of("/proc/self/fd/%s", number).text).text, wanted.text) == 0)
            return (int)strtol(number, NULL, 10);
    ck_abort_msg("%s is not open", path);
    return -1;
}

static int entries_of(const char *folder)
{
    LISTING listing = walk_folder(NULL, folder);

    return listing.count;
}

int open_descriptors(void)
{
    return entries_of("/proc/self/fd");
}

int running_threads(void)
{
    return entries_of("/proc/self/task");
}
