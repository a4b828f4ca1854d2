#include "analysis/output/order.h"

#include <assert.h>
#include <string.h>

#include "analysis/memory.h"

/* Rows are numbered from 1 here, so that 0 is the parent of those at depth 0. */
struct sort_key {
    size_t row, parent;
    long double number;
    const char *text;
};

typedef ARRAY(struct sort_key) sort_key_list;

/* The children of one row that are shown. */
struct child_range {
    size_t first, count; /* of the sorted keys */
};

const struct column *find_column(const struct column *columns, const char *name)
{
    const struct column *titled = NULL;

    for (const struct column *column = columns; column->key || column->title; column++) {
        if (column->key && strcasecmp(column->key, name) == 0)
            return column;
        if (!titled && column->title && strcasecmp(column->title, name) == 0)
            titled = column;
    }
    return titled;
}

static int by_value(const struct sort_key *a, const struct sort_key *b)
{
    if (!isnan(a->number) && !isnan(b->number))
        return COMPARE(b->number, a->number);
    if (!isnan(a->number) || !isnan(b->number))
        return isnan(a->number) ? 1 : -1;
    if (*a->text && *b->text)
        return strcmp(a->text, b->text);
    return COMPARE(!*a->text, !*b->text);
}

static int by_parent_and_value(const void *left, const void *right)
{
    const struct sort_key *a = left, *b = right;

    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    int order = by_value(a, b);
    return order ? order : COMPARE(a->row, b->row);
}

static const struct cell *cells_of(const struct table_writer *writer, size_t row)
{
    return writer->kept_cells.items + (row - 1) * writer->column_count;
}

static sort_key_list sorted_keys(const struct table_writer *writer, size_t first, size_t last)
{
    const struct column *column = writer->sort ? find_column(writer->columns, writer->sort) : NULL;
    ARRAY(size_t) ancestors = {0};
    sort_key_list keys = {0};

    for (size_t row = first; row <= last; row++) {
        const struct cell *cells = cells_of(writer, row);
        while (ancestors.count &&
               cells_of(writer, ancestors.items[ancestors.count - 1])->indent >= cells->indent)
            ancestors.count--;
        struct sort_key *key = PUSH(&keys);
        *key = (struct sort_key){.row = row, .number = NAN, .text = ""};
        if (ancestors.count)
            key->parent = ancestors.items[ancestors.count - 1];
        *PUSH(&ancestors) = row;
        if (!column)
            continue;
        const struct cell *cell = &cells[column - writer->columns];
        key->number = column->type == COLUMN_TEXT ? NAN : cell->number;
        key->text = cell->text ? cell->text : "";
    }
    free(ancestors.items);
    SORT(&keys, by_parent_and_value);
    return keys;
}

cell_rows rows_to_show(const struct table_writer *writer)
{
    size_t count = writer->kept_cells.count / writer->column_count;
    sort_key_list keys = sorted_keys(writer, writer->pinned_rows + 1, count);
    struct child_range *children = NEW(struct child_range, count + 1);
    ARRAY(size_t) stack = {0}; /* not recursion, since a tree may be a million deep */
    cell_rows rows = {0};

    assert(writer->pinned_rows <= count);
    for (size_t row = 1; row <= writer->pinned_rows; row++)
        *PUSH(&rows) = cells_of(writer, row);
    EACH (key, &keys) {
        struct child_range *siblings = &children[key->parent];
        if (!siblings->count)
            siblings->first = key - keys.items;
        if (!writer->top || siblings->count < writer->top)
            siblings->count++;
    }
    *PUSH(&stack) = 0;
    while (keys.count && stack.count) {
        size_t row = stack.items[--stack.count];
        if (row)
            *PUSH(&rows) = cells_of(writer, row);
        for (size_t i = children[row].count; i-- > 0;)
            *PUSH(&stack) = keys.items[children[row].first + i].row;
    }
    free(stack.items);
    free(children);
    free(keys.items);
    return rows;
}
