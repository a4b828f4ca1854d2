/* Turns a file's text into a number. A class whose files hold more than one makes its parser of
 * these parts.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it, also from a signal handler. It may change errno. */
#pragma once

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "base/hot.h"
#include "counters/counter.h"

#define WHITE_SPACE " \t\r\n"

enum {
    PLAIN_LENGTH_MAX = 19 /* with the newline; 18 digits cannot overflow */
};

/* A plain text is what most files hold: decimal digits and a newline. The caller has checked that
 * `length` is at most PLAIN_LENGTH_MAX. */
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
