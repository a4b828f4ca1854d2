/* Reads and writes lines, fields and numbers. It has its own conversions, since with strtod and
 * printf a run takes three times as long.
 *
 * Ownership: it allocates nothing. A line and its fields last until the next line is read.
 * Threads: one for each reader; the other functions have no state. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    LINE_LIMIT = 65535, /* bytes */
    FIELDS_MAX = 16,
    FIXED_MAX = 340 /* the bytes that put_fixed may need */
};

/* The caller sets `file` and `path`, and the rest to zero. */
struct text_reader {
    FILE *file;
    const char *path;
    uint32_t number;           /* of the latest line */
    char text[LINE_LIMIT + 4]; /* with CR, LF, NUL, and a byte that shows a longer line */
};

/* Returns 1 and gives the line without its line end and byte order mark; or 0 at the end of the
 * file; or an error, which it has logged. */
int lines_next(struct text_reader *lines, char **line);

/* Logs it, and returns -EINVAL. */
int line_error(const char *path, uint32_t number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Splits in place at what follows the first word: a comma, a semicolon, a tab, or else spaces. The
 * last field takes the rest. Returns how many there are, without empty ones at the end. */
int split_fields(char *line, char *fields[FIELDS_MAX]);

bool parse_real(const char *text, double *value);   /* finite */
bool parse_whole(const char *text, int64_t *value); /* not negative; "3.000" is whole */

/* As "%.15f" and "%llu". Both return the end of what they have written, and add no NUL. */
char *put_fixed(char *text, double value);
char *put_whole(char *text, uint64_t value);
