/* Reads the folders and identity files under /sys, or under what stands for it. An identity file
 * tells what a device is, and holds no counter.
 *
 * Ownership: paths and lines are returned by value. The caller frees a listing, and its names
 * last until then.
 * Threads: any thread may call it. Only tare_sysfs_root is safe in a signal handler. */
#pragma once

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>

const char *tare_sysfs_root(void);

/* Returned by value, so that `path_of(...).text` can be an argument. Too long a path is empty. */
struct path {
    char text[PATH_MAX];
};

struct path path_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct path path_resolved(const char *path); /* as it was, if it does not exist */
bool path_exists(const char *path);
bool path_is_sysfs(const char *path); /* the kernel's own, where all of a class are alike */

bool starts_with(const char *text, const char *prefix);

/* The outcome of a walk through the tree: its first failure that is more than a missing file or
 * device, since that may hide events. Each walk_ function accepts NULL, to keep none. */
struct walk {
    int error;
    struct path where;
};

void walk_fail(struct walk *walk, const char *path, int error);

/* The first line of a small file; empty if it cannot be read. */
struct line {
    char text[512];
};

struct line walk_line(struct walk *walk, const char *path);

/* The names in a folder. */
struct listing {
    struct dirent **entries;
    int count, next;
    bool sorted;
};

/* In version order, without names that start with a dot. */
struct listing walk_folder(struct walk *walk, const char *path);
struct listing walk_folder_unsorted(struct walk *walk, const char *path);
int walk_count(struct walk *walk, const char *path); /* of such names, without keeping them */
const char *listing_next(struct listing *listing);   /* NULL after the last */
bool listing_has(const struct listing *listing, const char *name);
void listing_free(struct listing *listing);

/* Declares a listing that is released when its block ends. */
#define LISTING __attribute__((cleanup(listing_free))) struct listing
