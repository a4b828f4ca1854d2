#include "timing/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "timing/lock.h"

static struct module *_Atomic modules;
static struct arena memory;

/* A line of /proc/self/maps starts with START-END, and its first slash starts the path. */
static const char *path_in(const char *line, uintptr_t address)
{
    char *dash;
    uintptr_t start = strtoull(line, &dash, 16);

    return start <= address && address < strtoull(dash + 1, NULL, 16) ? strchr(line, '/') : NULL;
}

/* The loader's name may be relative to a folder that the program has left, or be a link. */
static bool find_mapped_file(uintptr_t address, char path[PATH_MAX])
{
    char text[4 * PATH_MAX];
    const char *found = NULL;
    size_t kept = 0;
    int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;
    while (!found) {
        ssize_t got = read(fd, text + kept, sizeof text - kept);
        if (got <= 0)
            break;
        char *line = text, *end = text + kept + got;
        while (!found) {
            char *newline = memchr(line, '\n', end - line);
            if (!newline)
                break;
            *newline = '\0';
            found = path_in(line, address);
            line = newline + 1;
        }
        if (found)
            snprintf(path, PATH_MAX, "%s", found);
        kept = end - line; /* the start of a line that the next read completes */
        memmove(text, line, kept);
    }
    close(fd);
    return found;
}

static const char *keep(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = arena_take(&memory, size);

    return copy ? memcpy(copy, text, size) : NULL;
}

static const char *label_for(const char *path, uint64_t stamp)
{
    char label[NAME_MAX + 16];
    int number = 1;

    for (const struct module *other = modules; other; other = other->next) {
        if (strcmp(other->path, path) == 0 && other->stamp == stamp)
            return other->label;
        if (strcmp(basename(other->path), basename(path)) == 0)
            number++;
    }
    snprintf(label, sizeof label, number > 1 ? "%.255s#%d" : "%.255s", basename(path), number);
    return keep(label);
}

static struct module *add(const struct object *object)
{
    char path[PATH_MAX];

    if (!find_mapped_file(object->start, path))
        snprintf(path, sizeof path, "%s", object->name[0] ? object->name : program_invocation_name);
    uint64_t stamp = tare_binary_stamp(path);
    const char *label = label_for(path, stamp);
    for (struct module *module = modules; module; module = module->next) {
        if (module->label == label && !module->is_loaded) {
            module->object = *object;
            module->is_loaded = true;
            return module;
        }
    }

    struct module *module = arena_take(&memory, sizeof *module);
    if (!module || !label)
        return NULL;
    *module = (struct module){.object = *object,
                              .label = label,
                              .path = keep(path),
                              .stamp = stamp,
                              .is_loaded = true,
                              .next = modules};
    if (!module->path)
        return NULL;
    modules = module;
    return module;
}

static struct module *find(uintptr_t address)
{
    struct module *module = modules;

    while (module && !(module->is_loaded && module_contains(module, address)))
        module = module->next;
    return module;
}

/* The loader's lock is never taken inside ours, as its holder may run a probe. */
struct module *module_at(uintptr_t address)
{
    struct object object;
    struct module *module = find(address);

    if (module || !tare_object_at(address, &object))
        return module;
    process_lock();
    module = find(address);
    if (!module)
        module = add(&object);
    process_unlock();
    return module;
}

void modules_find_unloaded(void (*forget)(uintptr_t start, uintptr_t end))
{
    for (struct module *module = modules; module; module = module->next) {
        struct object was = module->object, now;
        if (!module->is_loaded ||
            (tare_object_at(was.start, &now) && now.name == was.name && now.end == was.end))
            continue;
        process_lock();
        module->is_loaded = false;
        module->note = 0;
        forget(was.start, was.end);
        process_unlock();
    }
}
