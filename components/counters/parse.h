/* From a file's text to a number: what the classes' parsers are made of. */
#pragma once

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "base/hot.h"
#include "counters/counter.h"

#define SPACE " \t\r\n"

enum {
    PLAIN_LENGTH_MAX = 19 /* 18 digits cannot overflow */
};

/* What most files hold: decimal digits and a newline, up to PLAIN_LENGTH_MAX. */
HOT bool parse_plain(const char *text, ssize_t length, uint64_t *number)
{
    char *end;

    *number = strtoull(text, &end, 10);
    return !RARELY(*text < '0') && !RARELY(end != text + length - 1) && !RARELY(*end != '\n');
}

/* With the class's parser, if it has one. */
bool parse_reading(const struct counter *counter, const char *text, uint64_t *number);

/* The number that starts `text`, after any spaces. Returns its end, or NULL. */
const char *parse_number(const struct counter *counter, const char *text, uint64_t *number);

/* Whether only spaces are left. */
bool parse_is_end(const char *text);

/* A number that other words may follow. */
bool parse_word(const struct counter *counter, const char *text, uint64_t *number);

/* One line with a number, alone or before a unit or a time: "655 W 5120 us", "7340@1766.0045". */
bool parse_annotated(const struct counter *counter, const char *text, uint64_t *number);
