/* Writes tables: for people, as text or into the HTML page, and for programs, as CSV or JSON.
 *
 * Ownership: the writer copies the rows that it keeps, and table_end frees them. A table's title
 * and columns must last until then. The caller closes `out`.
 * Threads: one for each writer. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/array.h"

enum table_format {
    TABLE_TEXT,
    TABLE_CSV,
    TABLE_JSON,
    TABLE_HTML /* the data of the page, which people will see */
};

enum column_type {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_NS,
    COLUMN_BYTES,
    COLUMN_PERCENT,
    COLUMN_PATH /* for programs: the cell's text, after those of the rows that it lies within */
};

/* A list of them ends with one that has neither key nor title. */
struct column {
    const char *key;   /* for programs; NULL leaves it out for them */
    const char *title; /* for people; the same */
    enum column_type type;
    bool last; /* people see it after the others, where a long name disturbs least */
};

struct cell {
    const char *text;   /* if set, people see it in place of the number */
    long double number; /* holds any 64-bit integer; NAN is an empty cell */
    int indent;         /* in a row's first cell: its depth, which makes the table a tree */
};

/* Cells: a text, a number, and a number that people see as `words` unless that is NULL. */
#define WORDS(words)                                                                               \
    {                                                                                              \
        .text = (words), .number = NAN                                                             \
    }
#define FIGURE(figure)                                                                             \
    {                                                                                              \
        .number = (figure)                                                                         \
    }
#define FIGURE_AS(words, figure)                                                                   \
    {                                                                                              \
        .text = (words), .number = (figure)                                                        \
    }

/* A count that people see only if it is not 0. */
#define RARE_COUNT(count) FIGURE_AS((count) ? NULL : "", count)

/* Tables that follow each other in one file. */
struct table_writer {
    /* From the caller, who may change `top`, `sort` and `width` between tables. */
    FILE *out;
    enum table_format format;
    bool is_plain;    /* with no bold text, though `out` seems to be a terminal */
    size_t top;       /* the rows of a table, or the siblings in a tree; 0 for all */
    const char *sort; /* a column's key or title; a table without it keeps its order */
    int width;        /* text columns are shortened to fit it, as far as they can be; 0 for any */

    /* All zero at first. */
    size_t tables; /* that have been shown */
    size_t rows;   /* that the current one has got */
    const char *title;
    const struct column *columns;
    size_t column_count;
    ARRAY(struct cell)
    kept_cells; /* rows that wait for the table's end, with copies of their texts */
    size_t pinned_rows, written_rows;
    ARRAY(char *) path;       /* by depth: the names down to the latest row, as they are written */
    struct sort_trial *trial; /* see tables_check_sort */
};

static inline bool is_for_people(const struct table_writer *writer)
{
    return writer->format == TABLE_TEXT || writer->format == TABLE_HTML;
}

/* People see neither an empty table nor an empty column, and are told how many rows `top` has left
 * out. With neither `top` nor `sort`, programs get each row at once. */
void table_begin(struct table_writer *writer, const char *key, const char *title,
                 const struct column *columns);
void table_row(struct table_writer *writer, const struct cell *cells);
void table_end(struct table_writer *writer);
void tables_end(struct table_writer *writer);

/* The table's rows so far stay first and in their order, and do not count against `top`. */
void table_pin_rows(struct table_writer *writer);

/* Calls `print` with a copy of the writer that writes nothing. If none of its tables has the column
 * `sort`, it logs those that they have, and returns -EINVAL. */
int tables_check_sort(const struct table_writer *writer,
                      void (*print)(const void *context, struct table_writer *writer),
                      const void *context);

#define ROW(writer, ...) table_row(writer, (const struct cell[]){__VA_ARGS__})

/* An amount in a counter's unit, for people: "3.5 MiB", "12.1 J". From malloc. */
char *amount_text(long double amount, const char *unit, const char *suffix);
