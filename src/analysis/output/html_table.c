#include "analysis/output/html_table.h"

#include "analysis/memory.h"
#include "analysis/output/text.h"

static void put_column(const struct column *column, FILE *out)
{
    static const char *const types[] = {"text", "number", "ns", "bytes", "percent", "path"};

    fprintf(out, "{\"key\":\"%s\",\"title\":\"%s\",\"type\":\"%s\",\"isLast\":%s}",
            column->key ? column->key : "", column->title ? column->title : "", types[column->type],
            column->last ? "true" : "false");
}

void html_table_begin(struct page *page, const char *key)
{
    OWNED *title = text_html_json(page->title);

    fprintf(page->out, "%s{\"key\":\"%s\",\"title\":%s,\"columns\":[", page->tables++ ? "," : "[",
            key, title);
    for (size_t i = 0; i < page->column_count; i++) {
        fputs(i ? "," : "", page->out);
        put_column(&page->columns[i], page->out);
    }
    fputs("],\"rows\":[", page->out);
}

/* Null, a number, a text, or the text that people see of a number and that number. */
static void put_cell(enum column_type type, const struct cell *cell, FILE *out)
{
    bool has_number = type != COLUMN_TEXT && !isnan(cell->number);
    OWNED *text = cell->text && type != COLUMN_PATH ? text_html_json(cell->text) : NULL;

    if (text && has_number && isfinite(cell->number))
        fprintf(out, "[%s,%.16Lg]", text, cell->number);
    else if (text || !has_number)
        fputs(text ? text : "null", out);
    else if (isinf(cell->number))
        fputs(cell->number > 0 ? "1e999" : "-1e999", out);
    else
        fprintf(out, "%.16Lg", type == COLUMN_NS ? rintl(cell->number) : cell->number);
}

void html_table_row(struct page *page, const struct cell *cells)
{
    fputs(page->written_rows++ ? ",[" : "[", page->out);
    for (size_t i = 0; i < page->column_count; i++) {
        fputs(i ? "," : "", page->out);
        put_cell(page->columns[i].type, &cells[i], page->out);
    }
    fputc(']', page->out);
}

void html_table_end(struct page *page)
{
    fprintf(page->out, "],\"leftOut\":%zu}", page->rows - page->written_rows);
}
