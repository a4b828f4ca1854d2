/* Tables for people, or as CSV or JSON. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/array.h"

enum table_format {
    TABLE_TEXT,
    TABLE_CSV,
    TABLE_JSON
};

enum column_type {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_NS,
    COLUMN_BYTES,
    COLUMN_PERCENT
};

/* A list of them ends with one that has neither key nor title. */
struct column {
    const char *key; /* in CSV and JSON; NULL leaves it out */
    const char
        *title; /* for people, who see the column `last` after the others; NULL leaves it out */
    enum column_type type;
    bool last;
};

struct cell {
    const char *text;   /* if set, people see it in place of the number */
    long double number; /* holds any 64-bit integer; NAN is an empty cell */
    int indent;
};

#define WORDS(words)                                                                               \
    {                                                                                              \
        .text = (words), .number = NAN                                                             \
    }
#define FIGURE(figure)                                                                             \
    {                                                                                              \
        .number = (figure)                                                                         \
    }

/* Tables that follow each other in one file. The caller sets the first four. */
struct page {
    FILE *out;
    enum table_format format;
    bool is_plain;   /* with no bold text, though `out` seems to be a terminal */
    bool is_in_html; /* so people will see what its JSON holds */
    size_t tables, rows;
    const char *title;
    const struct column *columns;
    ARRAY(char *) texts;
};

static inline bool is_for_people(const struct page *page)
{
    return page->format == TABLE_TEXT || page->is_in_html;
}

/* People see neither an empty table nor an empty column. */
void table_begin(struct page *page, const char *key, const char *title,
                 const struct column *columns);
void table_row(struct page *page, const struct cell *cells);
void table_end(struct page *page);
void page_end(struct page *page);

#define ROW(page, ...) table_row(page, (const struct cell[]){__VA_ARGS__})

/* An amount in a counter's unit, for people: "3.5 MiB", "12.1 J". From malloc. */
char *amount_text(long double amount, const char *unit, const char *suffix);
