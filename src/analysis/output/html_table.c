#include "analysis/output/html_table.h"

#include "analysis/memory.h"
#include "analysis/output/text.h"

static void put_column(const struct column *column, FILE *out)
{
    static const char *const types[] = {
        [COLUMN_TEXT] = "text",   [COLUMN_NUMBER] = "number",   [COLUMN_NS] = "ns",
        [COLUMN_BYTES] = "bytes", [COLUMN_PERCENT] = "percent", [COLUMN_PATH] = "path"};

    fprintf(out, "{\"key\":\"%s\",\"title\":\"%s\",\"type\":\"%s\",\"isLast\":%s}",
            column->key ? column->key : "", column->title ? column->title : "", types[column->type],
            column->last ? "true" : "false");
}

void html_table_begin(struct table_writer *writer, const char *key)
{
    OWNED *title = text_html_json(writer->title);

    fprintf(writer->out, "%s{\"key\":\"%s\",\"title\":%s,\"columns\":[",
            writer->tables++ ? "," : "[", key, title);
    for (size_t i = 0; i < writer->column_count; i++) {
        fputs(i ? "," : "", writer->out);
        put_column(&writer->columns[i], writer->out);
    }
    fputs("],\"rows\":[", writer->out);
}

/* As null, a number, a text, or a pair of the text that people see and its number. JSON has no
 * infinity, but a browser reads 1e999 as one. */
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

void html_table_row(struct table_writer *writer, const struct cell *cells)
{
    fputs(writer->written_rows++ ? ",[" : "[", writer->out);
    for (size_t i = 0; i < writer->column_count; i++) {
        fputs(i ? "," : "", writer->out);
        put_cell(writer->columns[i].type, &cells[i], writer->out);
    }
    fputc(']', writer->out);
}

void html_table_end(struct table_writer *writer)
{
    fprintf(writer->out, "],\"leftOut\":%zu}", writer->rows - writer->written_rows);
}
