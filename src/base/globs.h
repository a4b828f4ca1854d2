/* Lists of globs over names that themselves hold commas, as those of C++ do. No malloc. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    GLOB_LENGTH_MAX = 4095 /* that of a name */
};

/* The bytes at `at` that no separator parts: an escaped character, the name of an operator, closed
 * brackets with all that they hold, or else one byte. `glob` is where the glob starts. */
size_t tare_glob_unit(const char *glob, const char *at);

/* From `at` to the first of `separators` that is a unit of its own, or to the end. */
size_t tare_glob_span(const char *glob, const char *at, const char *separators);

/* A name also matches itself, whatever `*` and `[]` it holds. */
bool tare_glob_matches(const char *glob, const char *name);

/* Whether `at` starts with `word`, and no identifier goes on after it. */
bool tare_starts_with_word(const char *at, const char *word);
