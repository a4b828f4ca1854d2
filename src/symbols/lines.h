/* Finds source lines and inlined functions in a binary's debugging information, through libdw.
 * Inside a measured program it is a plugin.
 *
 * Ownership: `open` allocates a `struct lines`, and its texts last until `close`.
 * Threads: any thread may call it, and searches take turns under one lock. It calls malloc, so
 * it is not for signal handlers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "format/format.h"

struct lines;

enum {
    SOURCE_FRAMES_MAX = 256
};

/* What is not known is NULL or 0. */
struct source_frame {
    const char *function; /* its symbol, or else its plain name */
    const char *file;     /* a base name */
    int line;
    bool is_system; /* from a header of the system or of the compiler */
};

/* The innermost comes first. The last is the function into which all others were inlined. */
struct source_frames {
    size_t count;
    struct source_frame items[SOURCE_FRAMES_MAX];
};

extern const struct line_reader {
    struct lines *(*open)(const char *path); /* NULL if it has none */

    /* With `is_entry`, it gives only the head of the function that starts there. */
    void (*find)(struct lines *lines, uint64_t address, bool is_entry,
                 struct source_frames *frames);

    /* For the body of an OpenMP construct: the function in whose text it stands. Of a template with
     * several instances it gives the plain name, since nothing tells which it is. */
    bool (*find_owner)(struct lines *lines, uint64_t address, char name[TRACE_TEXT_MAX + 1]);
    void (*close)(struct lines *lines);
} tare_line_reader;
