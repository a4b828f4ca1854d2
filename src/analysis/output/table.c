#include "analysis/output/table.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "analysis/output/text.h"
#include "base/number.h"

static size_t count_columns(const struct column *columns)
{
    size_t count = 0;

    while (columns[count].key || columns[count].title)
        count++;
    return count;
}

static char *number_text(long double number, int digits)
{
    return number == rintl(number) ? text_of("%.0Lf", number) : text_of("%.*Lg", digits, number);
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
    enum {
        INDENT_MAX = 100
    };

    if (cell->text) {
        OWNED *text = text_printable(cell->text, "");
        return text_of("%*s%s", 2 * MIN(cell->indent, INDENT_MAX), "", text);
    }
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

void table_begin(struct page *page, const char *key, const char *title,
                 const struct column *columns)
{
    const char *separator = "";

    page->title = title;
    page->columns = columns;
    page->rows = 0;
    if (page->format == TABLE_JSON)
        fprintf(page->out, "%s\"%s\": [", page->tables++ ? ",\n" : "{", key);
    if (page->format != TABLE_CSV)
        return;
    fputs(page->tables++ ? "\n" : "", page->out);
    for (size_t i = 0; i < count_columns(columns); i++) {
        if (columns[i].key) {
            fprintf(page->out, "%s%s", separator, columns[i].key);
            separator = ",";
        }
    }
    fputc('\n', page->out);
}

void table_row(struct page *page, const struct cell *cells)
{
    const struct column *column = page->columns;
    bool json = page->format == TABLE_JSON;
    const char *separator = !json ? "" : page->rows ? ",\n  {" : "\n  {";

    for (; column->key || column->title; column++, cells++) {
        if (page->format == TABLE_TEXT) {
            *PUSH(&page->texts) =
                column->title ? for_people(column->type, cells) : text_of("%s", "");
        } else if (column->key) {
            OWNED *text = for_programs(page->format, column->type, cells);
            if (json)
                fprintf(page->out, "%s\"%s\": %s", separator, column->key, text);
            else
                fprintf(page->out, "%s%s", separator, text);
            separator = json ? ", " : ",";
        }
    }
    if (page->format != TABLE_TEXT)
        fputc(json ? '}' : '\n', page->out);
    page->rows++;
}

/* The titles for NULL. Padding is owed until something follows it. */
static void print_line(const struct page *page, const int *widths, char *const *texts)
{
    size_t count = count_columns(page->columns);
    int owed = 0;

    for (size_t turn = 0; turn < 2 * count; turn++) {
        size_t i = turn < count ? turn : turn - count;
        const struct column *column = &page->columns[i];
        if (!widths[i] || column->last != (turn >= count))
            continue;
        const char *text = texts ? texts[i] : column->title;
        int padding = widths[i] - (int)strlen(text);
        owed += 2 + (column->type == COLUMN_TEXT ? 0 : padding);
        if (*text) {
            fprintf(page->out, "%*s%s", owed, "", text);
            owed = 0;
        }
        owed += column->type == COLUMN_TEXT ? padding : 0;
    }
}

static void print_for_people(struct page *page)
{
    size_t count = count_columns(page->columns);
    int *widths = NEW(int, count);
    bool colour = !page->is_plain && isatty(fileno(page->out)) && !getenv("NO_COLOR");

    for (size_t i = 0; count && i < page->texts.count; i++) {
        int width = (int)strlen(page->texts.items[i]);
        if (width)
            widths[i % count] =
                MAX(widths[i % count], MAX(width, (int)strlen(page->columns[i % count].title)));
    }
    fprintf(page->out, "%s%s%s\n", page->tables++ ? "\n" : "", colour ? "\033[1m" : "",
            page->title);
    print_line(page, widths, NULL);
    fputs(colour ? "\033[0m\n" : "\n", page->out);
    for (size_t row = 0; row < page->rows; row++) {
        print_line(page, widths, page->texts.items + row * count);
        fputc('\n', page->out);
    }
    free(widths);
}

void table_end(struct page *page)
{
    if (page->format == TABLE_JSON)
        fputc(']', page->out);
    if (page->format == TABLE_TEXT && page->rows)
        print_for_people(page);
    EACH (text, &page->texts)
        free(*text);
    free(page->texts.items);
    memset(&page->texts, 0, sizeof page->texts);
}

void page_end(struct page *page)
{
    if (page->format == TABLE_JSON)
        fputs(page->tables ? "}\n" : "{}\n", page->out);
}
