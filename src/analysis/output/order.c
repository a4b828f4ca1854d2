#include "analysis/output/order.h"

#include <string.h>

#include "analysis/memory.h"

/* Rows are numbered from 1 here, so that 0 is the parent of those at depth 0. */
struct place {
    size_t row, parent;
    long double number;
    const char *text;
};

typedef ARRAY(struct place) place_list;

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

static int by_value(const struct place *a, const struct place *b)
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
    const struct place *a = left, *b = right;

    if (a->parent != b->parent)
        return COMPARE(a->parent, b->parent);
    int order = by_value(a, b);
    return order ? order : COMPARE(a->row, b->row);
}

static const struct cell *cells_of(const struct table_writer *writer, size_t row)
{
    return writer->held.items + (row - 1) * writer->column_count;
}

static place_list sorted_places(const struct table_writer *writer, size_t first, size_t last)
{
    const struct column *column = writer->sort ? find_column(writer->columns, writer->sort) : NULL;
    ARRAY(size_t) ancestors = {0};
    place_list places = {0};

    for (size_t row = first; row <= last; row++) {
        const struct cell *cells = cells_of(writer, row);
        while (ancestors.count &&
               cells_of(writer, ancestors.items[ancestors.count - 1])->indent >= cells->indent)
            ancestors.count--;
        struct place *place = PUSH(&places);
        *place = (struct place){row, ancestors.count ? ancestors.items[ancestors.count - 1] : 0,
                                NAN, ""};
        *PUSH(&ancestors) = row;
        if (!column)
            continue;
        const struct cell *cell = &cells[column - writer->columns];
        place->number = column->type == COLUMN_TEXT ? NAN : cell->number;
        place->text = cell->text ? cell->text : "";
    }
    free(ancestors.items);
    SORT(&places, by_parent_and_value);
    return places;
}

cell_rows rows_to_show(const struct table_writer *writer)
{
    size_t count = writer->held.count / writer->column_count;
    place_list places = sorted_places(writer, writer->pinned_rows + 1, count);
    struct children {
        size_t first, count; /* of `places` */
    } *children = NEW(struct children, count + 1);
    ARRAY(size_t) stack = {0}; /* not recursion, since a tree may be a million deep */
    cell_rows rows = {0};

    for (size_t row = 1; row <= writer->pinned_rows; row++)
        *PUSH(&rows) = cells_of(writer, row);
    EACH (place, &places) {
        struct children *siblings = &children[place->parent];
        if (!siblings->count)
            siblings->first = place - places.items;
        if (!writer->top || siblings->count < writer->top)
            siblings->count++;
    }
    *PUSH(&stack) = 0;
    while (places.count && stack.count) {
        size_t row = stack.items[--stack.count];
        if (row)
            *PUSH(&rows) = cells_of(writer, row);
        for (size_t i = children[row].count; i-- > 0;)
            *PUSH(&stack) = places.items[children[row].first + i].row;
    }
    free(stack.items);
    free(children);
    free(places.items);
    return rows;
}
