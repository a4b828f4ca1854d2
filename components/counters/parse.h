/* From a file's text to a number: what the classes' parsers are made of. */
#pragma once

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/hot.h"
#include "counters/counter.h"

#define SPACE " \t\r\n"

/* Whether the digits that gave a type's limit really are that limit. */
bool parse_fits(const struct counter *counter, const char *text, int base);

/* The number that starts `text`, after any spaces. Returns its end, or NULL. */
HOT const char *parse_number(const struct counter *counter, const char *text, uint64_t *number)
{
    char *end;

    if (RARELY(*text <= ' '))
        text += strspn(text, SPACE);
    /* strtoull would take "-1" for a huge count, and "N/A" for 0. */
    const char *digits = text + (counter->gauge && *text == '-');
    if (RARELY(*digits < '0' || *digits > '9'))
        return NULL;
    int base = digits[1] == 'x' ? 16 : 10;
    *number = counter->gauge ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
    return RARELY(*number >= LLONG_MAX) && !parse_fits(counter, text, base) ? NULL : end;
}

HOT bool parse_is_end(const char *text)
{
    return (text[0] == '\n' && !text[1]) || !text[strspn(text, SPACE)];
}

/* With the class's parser, if it has one. */
HOT bool parse_reading(const struct counter *counter, const char *text, uint64_t *number)
{
    if (counter->parse)
        return counter->parse(counter, text, number);
    text = parse_number(counter, text, number);
    return text && parse_is_end(text);
}

/* A number that other words may follow. */
bool parse_word(const struct counter *counter, const char *text, uint64_t *number);

/* One line with a number, alone or before a unit or a time: "655 W 5120 us", "7340@1766.0045". */
bool parse_annotated(const struct counter *counter, const char *text, uint64_t *number);
