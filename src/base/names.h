/* Gives each distinct text a number: 0, 1, 2, ...
 *
 * Ownership: the table keeps a copy of each text, from malloc, until tare_names_free.
 * Threads: one at a time for each table, unless all only find. Not for signal handlers. */
#pragma once

#include "base/array.h"
#include "base/map.h"

/* All zero is an empty table. A number's text is `texts.items[number]`. */
struct tare_names {
    ARRAY(char *) texts;
    struct tare_map numbers;
};

int tare_names_find(const struct tare_names *names, const char *text); /* or -ENOENT */
int tare_names_add(struct tare_names *names, const char *text);        /* or -ENOMEM */
void tare_names_free(struct tare_names *names);
