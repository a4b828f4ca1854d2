#include "counters/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

const char *tare_sysfs_root(void)
{
    const char *root = secure_getenv("TARE_SYSFS_ROOT");

    return root && *root ? root : "/sys";
}

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;

    va_start(arguments, format);
    if (vsnprintf(path.text, sizeof path.text, format, arguments) >= (int)sizeof path.text)
        path.text[0] = '\0';
    va_end(arguments);
    return path;
}

struct path path_resolved(const char *path)
{
    struct path real;

    return realpath(path, real.text) ? real : path_of("%s", path);
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool path_is_sysfs(const char *path)
{
    struct statfs system;

    return statfs(path, &system) == 0 && system.f_type == SYSFS_MAGIC;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void walk_fail(struct walk *walk, const char *path, int error)
{
    if (!walk || walk->error || error == -ENOENT || error == -ENOTDIR || error == -ENODEV)
        return;
    walk->error = error;
    walk->where = path_of("%s", path);
}

struct line walk_line(struct walk *walk, const char *path)
{
    struct line line = {""};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0 || read(fd, line.text, sizeof line.text - 1) < 0)
        walk_fail(walk, path, -errno);
    if (fd >= 0)
        close(fd);
    line.text[strcspn(line.text, "\r\n")] = '\0';
    return line;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static struct listing list(struct walk *walk, const char *path, bool sorted)
{
    struct listing listing = {.sorted = sorted};

    listing.count = scandir(path, &listing.entries, is_visible, sorted ? versionsort : NULL);
    if (listing.count >= 0)
        return listing;
    walk_fail(walk, path, -errno);
    return (struct listing){0};
}

struct listing walk_folder(struct walk *walk, const char *path)
{
    return list(walk, path, true);
}

struct listing walk_folder_unsorted(struct walk *walk, const char *path)
{
    return list(walk, path, false);
}

int walk_count(struct walk *walk, const char *path)
{
    DIR *folder = opendir(path);
    int count = 0;

    if (!folder) {
        walk_fail(walk, path, -errno);
        return 0;
    }
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_visible(entry))
            count++;
    closedir(folder);
    return count;
}

const char *listing_next(struct listing *listing)
{
    return listing->next < listing->count ? listing->entries[listing->next++]->d_name : NULL;
}

static int by_version(const void *name, const void *entry)
{
    return strverscmp(name, (*(struct dirent *const *)entry)->d_name);
}

bool listing_has(const struct listing *listing, const char *name)
{
    if (listing->sorted && listing->count)
        return bsearch(name, listing->entries, listing->count, sizeof(struct dirent *), by_version);
    for (int i = 0; i < listing->count; i++)
        if (strcmp(listing->entries[i]->d_name, name) == 0)
            return true;
    return false;
}

void listing_free(struct listing *listing)
{
    while (listing->count)
        free(listing->entries[--listing->count]);
    free(listing->entries);
}
