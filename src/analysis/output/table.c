#include "analysis/output/table.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "analysis/output/html_table.h"
#include "analysis/output/order.h"
#include "analysis/output/shorten.h"
#include "analysis/output/text.h"
#include "base/log.h"
#include "base/names.h"
#include "base/number.h"

enum {
    COLUMN_GAP = 2,
    TEXT_WIDTH_MIN = 24, /* a narrower name says too little, so lines overflow instead */
    INDENT_MAX = 100,
    SHORT_DIGITS = 4, /* significant ones, for people */
    FULL_DIGITS = 15, /* and for programs */

    /* A path has all the names above its row, so the output grows with the square of the depth.
     * Deeper rows have none. */
    PATH_DEPTH_MAX = 1000
};

/* What tables_check_sort has seen. */
struct sort_trial {
    struct tare_names choices; /* all columns */
    bool is_found;
};

static size_t count_columns(const struct column *columns)
{
    size_t count = 0;

    while (columns[count].key || columns[count].title)
        count++;
    return count;
}

static char *number_text(long double number, int digits)
{
    bool is_integer = number == rintl(number) && fabsl(number) <= UINT64_MAX;

    return is_integer ? text_of("%.0Lf", number) : text_of("%.*Lg", digits, number);
}

static char *short_number(long double number)
{
    return number_text(fabsl(number) >= 1000 ? rintl(number) : number, SHORT_DIGITS);
}

char *amount_text(long double amount, const char *unit, const char *suffix)
{
    static const struct {
        const char *unit, *shown;
        double factor;
    } scales[] = {{"uJ", "J", 1e-6},
                  {"uW", "W", 1e-6},
                  {"mC", "C", 1e-3},
                  {"mV", "V", 1e-3},
                  {"mA", "A", 1e-3}};

    if (strcmp(unit, "bytes") == 0)
        return text_of("%s%s", tare_format_size(amount).text, suffix);
    if (strcmp(unit, "ns") == 0)
        return text_of("%s%s", tare_format_duration(amount).text, suffix);
    for (size_t i = 0; i < COUNT_OF(scales); i++) {
        if (strcmp(unit, scales[i].unit) == 0) {
            amount *= scales[i].factor;
            unit = scales[i].shown;
        }
    }
    OWNED *number = short_number(amount);
    OWNED *shown = text_printable(unit, "");
    return text_of("%s%s%s%s", number, *unit ? " " : "", shown, suffix);
}

static char *for_people(enum column_type type, const struct cell *cell)
{
    if (cell->text)
        return text_printable(cell->text, "");
    if (isnan(cell->number))
        return text_of("%s", "");
    if (type == COLUMN_NS)
        return amount_text(rintl(cell->number), "ns", "");
    if (type == COLUMN_BYTES)
        return amount_text(cell->number, "bytes", "");
    return type == COLUMN_PERCENT ? text_of("%.1Lf%%", cell->number) : short_number(cell->number);
}

static char *for_programs(enum table_format format, enum column_type type, const struct cell *cell)
{
    bool is_empty = type == COLUMN_TEXT ? !cell->text : !isfinite(cell->number);

    if (is_empty)
        return text_of("%s", format == TABLE_JSON ? "null" : "");
    if (type != COLUMN_TEXT)
        return number_text(type == COLUMN_NS ? rintl(cell->number) : cell->number, FULL_DIGITS);
#ifdef HAVE_YAJL
    if (format == TABLE_JSON)
        return text_json(cell->text);
#endif
    return text_csv(cell->text);
}

static char *path_name(enum table_format format, const char *name)
{
    if (format == TABLE_CSV)
        return text_printable(name, ";");
    return for_programs(format, COLUMN_TEXT, &(struct cell)WORDS(name));
}

static void shorten_path(struct table_writer *writer, size_t depth)
{
    while (writer->path.count > depth)
        free(writer->path.items[--writer->path.count]);
}

/* In JSON an array of names, and in CSV a line of folded stacks. */
static char *path_text(struct table_writer *writer, const char *name, size_t depth)
{
    bool json = writer->format == TABLE_JSON;

    if (depth >= PATH_DEPTH_MAX)
        return for_programs(writer->format, COLUMN_TEXT, &(struct cell)WORDS(NULL));
    shorten_path(writer, depth);
    *PUSH(&writer->path) = path_name(writer->format, name);
    OWNED *joined =
        text_joined((const char **)writer->path.items, writer->path.count, json ? ", " : ";");
    return json ? text_of("[%s]", joined) : text_csv(joined);
}

static void write_row(struct table_writer *writer, const struct cell *cells)
{
    bool json = writer->format == TABLE_JSON;
    const char *separator = "";

    if (writer->format == TABLE_HTML) {
        html_table_row(writer, cells);
        return;
    }
    if (json)
        fputs(writer->written_rows ? ",\n  {" : "\n  {", writer->out);
    for (size_t i = 0; i < writer->column_count; i++) {
        const struct column *column = &writer->columns[i];
        if (!column->key)
            continue;
        OWNED *text = column->type == COLUMN_PATH
                          ? path_text(writer, cells[i].text, cells->indent)
                          : for_programs(writer->format, column->type, &cells[i]);
        if (json)
            fprintf(writer->out, "%s\"%s\": %s", separator, column->key, text);
        else
            fprintf(writer->out, "%s%s", separator, text);
        separator = json ? ", " : ",";
    }
    fputc(json ? '}' : '\n', writer->out);
    writer->written_rows++;
}

static void add_sort_choices(struct sort_trial *trial, const struct column *columns,
                             const char *sort)
{
    trial->is_found |= find_column(columns, sort) != NULL;
    for (const struct column *column = columns; column->key || column->title; column++)
        number_of_text(&trial->choices, column->key ? column->key : column->title);
}

static void write_csv_header(struct table_writer *writer)
{
    const char *separator = "";

    if (writer->tables)
        fputc('\n', writer->out);
    writer->tables++;
    for (size_t i = 0; i < writer->column_count; i++) {
        if (writer->columns[i].key) {
            fprintf(writer->out, "%s%s", separator, writer->columns[i].key);
            separator = ",";
        }
    }
    fputc('\n', writer->out);
}

void table_begin(struct table_writer *writer, const char *key, const char *title,
                 const struct column *columns)
{
    assert(!writer->kept_cells.count); /* the table before has ended */
    writer->title = title;
    writer->columns = columns;
    writer->column_count = count_columns(columns);
    writer->rows = 0;
    writer->pinned_rows = 0;
    writer->written_rows = 0;
    if (writer->trial && writer->sort)
        add_sort_choices(writer->trial, columns, writer->sort);
    if (writer->format == TABLE_JSON)
        fprintf(writer->out, "%s\"%s\": [", writer->tables++ ? ",\n" : "{", key);
    else if (writer->format == TABLE_HTML)
        html_table_begin(writer, key);
    else if (writer->format == TABLE_CSV)
        write_csv_header(writer);
}

void table_row(struct table_writer *writer, const struct cell *cells)
{
    writer->rows++;
    if (writer->trial)
        return;
    if (writer->format != TABLE_TEXT && !writer->top && !writer->sort) {
        write_row(writer, cells);
        return;
    }
    for (size_t i = 0; i < writer->column_count; i++) {
        struct cell *copy = PUSH(&writer->kept_cells);
        *copy = cells[i];
        if (copy->text)
            copy->text = must(strdup(copy->text));
    }
}

void table_pin_rows(struct table_writer *writer)
{
    writer->pinned_rows = writer->kept_cells.count / writer->column_count;
}

static int indent_width(const struct cell *cell)
{
    return cell->text ? 2 * MIN(cell->indent, INDENT_MAX) : 0;
}

/* Takes from the widest text column, one character at a time. */
static void fit_widths(const struct table_writer *writer, int *widths)
{
    int excess = -writer->width;

    for (size_t i = 0; i < writer->column_count; i++)
        if (widths[i])
            excess += COLUMN_GAP + widths[i];
    for (; excess > 0; excess--) {
        int *widest = NULL;
        for (size_t i = 0; i < writer->column_count; i++)
            if (writer->columns[i].type == COLUMN_TEXT && widths[i] > TEXT_WIDTH_MIN &&
                (!widest || widths[i] > *widest))
                widest = &widths[i];
        if (!widest)
            return;
        --*widest;
    }
}

/* 0 for a column that is not shown. From malloc. */
static int *column_widths(const struct table_writer *writer, const cell_rows *rows)
{
    int *widths = NEW(int, writer->column_count);

    for (size_t i = 0; i < writer->column_count; i++) {
        const struct column *column = &writer->columns[i];
        if (!column->title)
            continue;
        EACH (row, rows) {
            OWNED *text = for_people(column->type, *row + i);
            widths[i] = MAX(widths[i], indent_width(*row + i) + text_width(text));
        }
        if (widths[i])
            widths[i] = MAX(widths[i], text_width(column->title));
    }
    if (writer->width)
        fit_widths(writer, widths);
    return widths;
}

static char *fitted_text(const struct column *column, const struct cell *cell, int width)
{
    OWNED *whole = for_people(column->type, cell);
    int name_width = MIN(text_width(whole), TEXT_WIDTH_MIN / 2);
    int indent = MIN(indent_width(cell), width - name_width);
    OWNED *text = text_shortened(whole, width - indent);

    return text_of("%*s%s", indent, "", text);
}

/* `spaces` are those that the cells before still need. Returns the same for the next cell. They are
 * printed only before a text, so that no line ends in spaces. */
static int print_cell(FILE *out, const struct column *column, const char *text, int width,
                      int spaces)
{
    int padding = MAX(width - text_width(text), 0);
    int before = column->type == COLUMN_TEXT ? 0 : padding;

    if (!*text)
        return spaces + COLUMN_GAP + padding;
    fprintf(out, "%*s%s", spaces + COLUMN_GAP + before, "", text);
    return padding - before;
}

/* Prints the titles if `cells` is NULL. */
static void print_line(const struct table_writer *writer, const int *widths,
                       const struct cell *cells)
{
    int spaces = 0;

    for (int is_last = false; is_last <= true; is_last++) {
        for (size_t i = 0; i < writer->column_count; i++) {
            const struct column *column = &writer->columns[i];
            if (!widths[i] || column->last != is_last)
                continue;
            OWNED *text =
                cells ? fitted_text(column, &cells[i], widths[i]) : text_of("%s", column->title);
            spaces = print_cell(writer->out, column, text, widths[i], spaces);
        }
    }
}

#define BOLD "\033[1m"
#define NOT_BOLD "\033[0m"

static void print_for_people(struct table_writer *writer, const cell_rows *rows)
{
    int *widths = column_widths(writer, rows);
    bool is_bold = !writer->is_plain && isatty(fileno(writer->out)) && !getenv("NO_COLOR");
    size_t left_out = writer->rows - rows->count;

    fprintf(writer->out, "%s%s%s\n", writer->tables++ ? "\n" : "", is_bold ? BOLD : "",
            writer->title);
    print_line(writer, widths, NULL);
    fputs(is_bold ? NOT_BOLD "\n" : "\n", writer->out);
    EACH (row, rows) {
        print_line(writer, widths, *row);
        fputc('\n', writer->out);
    }
    if (left_out)
        fprintf(writer->out, "%*s... and %zu more row%s\n", COLUMN_GAP, "", left_out,
                left_out == 1 ? "" : "s");
    free(widths);
}

static void print_kept_rows(struct table_writer *writer)
{
    cell_rows rows = rows_to_show(writer);

    if (writer->format == TABLE_TEXT)
        print_for_people(writer, &rows);
    else
        EACH (row, &rows)
            write_row(writer, *row);
    free(rows.items);
    EACH (cell, &writer->kept_cells)
        free((char *)cell->text);
    free(writer->kept_cells.items);
    memset(&writer->kept_cells, 0, sizeof writer->kept_cells);
}

void table_end(struct table_writer *writer)
{
    if (writer->kept_cells.count)
        print_kept_rows(writer);
    if (writer->format == TABLE_JSON)
        fputc(']', writer->out);
    if (writer->format == TABLE_HTML)
        html_table_end(writer);
    shorten_path(writer, 0);
    free(writer->path.items);
    memset(&writer->path, 0, sizeof writer->path);
}

void tables_end(struct table_writer *writer)
{
    if (writer->format == TABLE_JSON)
        fputs(writer->tables ? "}\n" : "{}\n", writer->out);
    if (writer->format == TABLE_HTML)
        fputs(writer->tables ? "]" : "[]", writer->out);
}

int tables_check_sort(const struct table_writer *writer,
                      void (*print)(const void *context, struct table_writer *writer),
                      const void *context)
{
    struct sort_trial trial = {0};
    struct table_writer silent = *writer;

    if (!writer->sort)
        return 0;
    silent.trial = &trial;
    silent.out = must(fopencookie(NULL, "w", (cookie_io_functions_t){0})); /* discards all */
    print(context, &silent);
    fclose(silent.out);
    if (!trial.is_found) {
        OWNED *choices =
            text_joined((const char **)trial.choices.texts.items, trial.choices.texts.count, ", ");
        tare_log("these tables have no column '%.100s' to sort by; choose from %s", writer->sort,
                 choices);
    }
    tare_names_free(&trial.choices);
    return trial.is_found ? 0 : -EINVAL;
}
