/* Source lines from a binary's debugging information, through libdw. Inside a measured program it
 * is a plugin. Any thread may call it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct lines;

struct source_line {
    const char *file; /* a base name that lives as long as its `lines`; NULL if it is not known */
    int number;
};

extern const struct line_reader {
    struct lines *(*open)(const char *path); /* NULL if it has none */
    struct source_line (*find)(struct lines *lines, uint64_t address, bool is_entry);
    void (*close)(struct lines *lines);
} tare_line_reader;
