/* Lines, fields and numbers of text. With strtod and printf, a run takes three times as long. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
    LINE_LIMIT = 65535,
    FIELDS_MAX = 16,
    FIXED_MAX = 340
};

/* The caller sets the first two. */
struct lines {
    FILE *file;
    const char *path;
    uint32_t number;
    char text[LINE_LIMIT + 4];
};

/* 1 with a line that has no line end or byte order mark, 0 at the end, or a logged error. */
int lines_next(struct lines *lines, char **line);

/* Logs it, and returns -EINVAL. */
int line_error(const char *path, uint32_t number, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Splits in place at what follows the first word: a comma, a semicolon, a tab, or else spaces. The
 * last field takes the rest. Returns how many there are, without empty ones at the end. */
int split_fields(char *line, char *fields[FIELDS_MAX]);

bool parse_real(const char *text, double *value);   /* finite */
bool parse_whole(const char *text, int64_t *value); /* not negative; "3.000" is whole */

/* As "%.15f". Both return the end, and write no NUL. */
char *put_fixed(char *text, double value);
char *put_whole(char *text, uint64_t value);
