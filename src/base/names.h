/* Gives each distinct text a number: 0, 1, 2, ... Not thread-safe. */
#pragma once

#include "base/array.h"
#include "base/map.h"

/* All zero is an empty table. `texts.items[number]` is a copy that lives as long as the table. */
struct tare_names {
    ARRAY(char *) texts;
    struct tare_map numbers;
};

int tare_names_find(const struct tare_names *names, const char *text); /* or -ENOENT */
int tare_names_add(struct tare_names *names, const char *text);        /* or -ENOMEM */
void tare_names_free(struct tare_names *names);
