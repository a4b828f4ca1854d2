#include "analysis/output/table.h"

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
    INDENT_MAX = 100
};

struct sort_trial {
    struct tare_names choices;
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
    return number_text(fabsl(number) >= 1000 ? rintl(number) : number, 4);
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
    if (type == COLUMN_TEXT ? !cell->text : !isfinite(cell->number))
        return text_of("%s", format == TABLE_JSON ? "null" : "");
    if (type != COLUMN_TEXT)
        return number_text(type == COLUMN_NS ? rintl(cell->number) : cell->number, 15);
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

    if (writer->format == TABLE_HTML)
        return html_table_row(writer, cells);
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

static void note_columns(struct sort_trial *trial, const struct column *columns, const char *sort)
{
    trial->is_found |= find_column(columns, sort) != NULL;
    for (const struct column *column = columns; column->key || column->title; column++)
        if (tare_names_add(&trial->choices, column->key ? column->key : column->title) < 0)
            out_of_memory();
}

void table_begin(struct table_writer *writer, const char *key, const char *title,
                 const struct column *columns)
{
    const char *separator = "";

    writer->title = title;
    writer->columns = columns;
    writer->column_count = count_columns(columns);
    writer->rows = writer->pinned_rows = writer->written_rows = 0;
    if (writer->trial && writer->sort)
        note_columns(writer->trial, columns, writer->sort);
    if (writer->format == TABLE_JSON)
        fprintf(writer->out, "%s\"%s\": [", writer->tables++ ? ",\n" : "{", key);
    if (writer->format == TABLE_HTML)
        html_table_begin(writer, key);
    if (writer->format != TABLE_CSV)
        return;
    fputs(writer->tables++ ? "\n" : "", writer->out);
    for (size_t i = 0; i < writer->column_count; i++) {
        if (columns[i].key) {
            fprintf(writer->out, "%s%s", separator, columns[i].key);
            separator = ",";
        }
    }
    fputc('\n', writer->out);
}

void table_row(struct table_writer *writer, const struct cell *cells)
{
    writer->rows++;
    if (writer->trial)
        return;
    if (writer->format != TABLE_TEXT && !writer->top && !writer->sort)
        return write_row(writer, cells);
    for (size_t i = 0; i < writer->column_count; i++)
        *PUSH(&writer->held) = (struct cell){cells[i].text ? must(strdup(cells[i].text)) : NULL,
                                             cells[i].number, cells[i].indent};
}

void table_pin_rows(struct table_writer *writer)
{
    writer->pinned_rows = writer->held.count / writer->column_count;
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
        excess += widths[i] ? COLUMN_GAP + widths[i] : 0;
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

/* The titles for NULL. Padding is owed until something follows it. */
static void print_line(const struct table_writer *writer, const int *widths,
                       const struct cell *cells)
{
    size_t count = writer->column_count;
    int owed = 0;

    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn < count ? turn : turn - count;
        const struct column *column = &writer->columns[i];
        if (!widths[i] || column->last != (turn >= count))
            continue;
        OWNED *text =
            cells ? fitted_text(column, &cells[i], widths[i]) : text_of("%s", column->title);
        int padding = MAX(widths[i] - text_width(text), 0);
        owed += COLUMN_GAP + (column->type == COLUMN_TEXT ? 0 : padding);
        if (*text) {
            fprintf(writer->out, "%*s%s", owed, "", text);
            owed = 0;
        }
        owed += column->type == COLUMN_TEXT ? padding : 0;
    }
}

static void print_for_people(struct table_writer *writer, const cell_rows *rows)
{
    int *widths = column_widths(writer, rows);
    bool colour = !writer->is_plain && isatty(fileno(writer->out)) && !getenv("NO_COLOR");
    size_t left_out = writer->rows - rows->count;

    fprintf(writer->out, "%s%s%s\n", writer->tables++ ? "\n" : "", colour ? "\033[1m" : "",
            writer->title);
    print_line(writer, widths, NULL);
    fputs(colour ? "\033[0m\n" : "\n", writer->out);
    EACH (row, rows) {
        print_line(writer, widths, *row);
        fputc('\n', writer->out);
    }
    if (left_out)
        fprintf(writer->out, "%*s... and %zu more row%s\n", COLUMN_GAP, "", left_out,
                left_out == 1 ? "" : "s");
    free(widths);
}

static void print_held_rows(struct table_writer *writer)
{
    cell_rows rows = rows_to_show(writer);

    if (writer->format == TABLE_TEXT)
        print_for_people(writer, &rows);
    else
        EACH (row, &rows)
            write_row(writer, *row);
    free(rows.items);
    EACH (cell, &writer->held)
        free((char *)cell->text);
    free(writer->held.items);
    memset(&writer->held, 0, sizeof writer->held);
}

void table_end(struct table_writer *writer)
{
    if (writer->held.count)
        print_held_rows(writer);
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
