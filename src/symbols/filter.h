/* Which functions TARE_FUNCTIONS selects. It runs in the measured program, and calls no malloc.
 *
 * Commas, semicolons, line ends and spaces part its globs, except where they belong to a C++ name.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct function_glob {
    const char *text; /* in the list, after any `!` */
    size_t length;
    bool excludes;
};

/* Moves `glob`, which starts as all zero, to the list's next. False after the last. */
bool tare_filter_next(const char *list, struct function_glob *glob);

/* What follows the return type in a function's name, or all of a name that has none. */
const char *tare_name_after_type(const char *name);

/* With or without the function's parameters. */
bool tare_filter_matches(const char *glob, const char *name);

/* The last glob that matches decides. With no match, only a list of exclusions keeps it. */
bool tare_filter_wants(const char *list, const char *name);
