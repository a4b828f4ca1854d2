/* Decides which functions TARE_FUNCTIONS selects. That is a list of globs, of which those that
 * start with `!` exclude. Commas, semicolons, line ends and spaces part them, except where they
 * belong to a C++ name, as in "unsigned int max<int>(int, int) const".
 *
 * Ownership: it allocates nothing. What it returns points into the caller's texts.
 * Threads: any thread may call it, also from a signal handler or inside malloc. */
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

/* Whether the glob matches the name, with or without the function's parameters. */
bool tare_filter_matches(const char *glob, const char *name);

/* The last glob that matches decides. If none does, the function is wanted only if all globs
 * exclude. */
bool tare_filter_wants(const char *list, const char *name);
