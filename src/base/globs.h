/* Splits lists of globs, and matches names against them. C++ names hold commas and spaces
 * themselves, so a separator counts only outside brackets and outside the names of operators.
 *
 * Ownership: it keeps no pointer. Only fnmatch may call malloc, in a multibyte locale.
 * Threads: any. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    GLOB_LENGTH_MAX = 4095 /* that of a name */
};

/* The length of the piece at `at` that no separator can split: an escaped character, the name of an
 * operator, a pair of brackets with all that is inside, or else one byte. `glob` is where the glob
 * starts. */
size_t tare_glob_piece_length(const char *glob, const char *at);

/* The length from `at` to the first of `separators` that lies in no such piece, or to the end. */
size_t tare_glob_span(const char *glob, const char *at, const char *separators);

/* A name also matches itself, whatever `*` and `[]` it holds. */
bool tare_glob_matches(const char *glob, const char *name);

/* Whether `at` starts with `word`, and no identifier goes on after it. */
bool tare_starts_with_word(const char *at, const char *word);
