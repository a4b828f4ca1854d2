/* The page is page.html, the data that page.js describes, and page.js. */
#include <inttypes.h>

#include "analysis/output/text.h"
#include "analysis/report/overview.h"
#include "analysis/report/report.h"

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER "/" file                   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern __attribute__((visibility("hidden"))) const char(symbol)[]

EMBED(page_html, "page.html");
EMBED(page_js, "page.js");

static void put_text(FILE *out, const char *before, const char *text)
{
    OWNED *quoted = text_json(text);

    fprintf(out, "%s%s", before, quoted);
}

static void put_rows(FILE *out, const struct trace *trace, const struct overview *overview)
{
    fputs("rows: [", out);
    EACH (row, &overview->rows) {
        OWNED *track = text_of("%s: %s", process_of_thread(trace, row->thread)->label,
                               row->of_spans ? "spans" : trace->threads.items[row->thread].label);
        put_text(out, "\n{track: ", track);
        fputs(", boxes: [", out);
        EACH (box, &row->boxes)
            fprintf(out, "%" PRId64 ",%" PRId64 ",%u,%" PRIu64 ",", box->begin,
                    box->end - box->begin, box->name, box->count);
        fputs("]},", out);
    }
    fputs("],\n", out);
}

static void put_plots(FILE *out, const struct trace *trace, const struct overview *overview)
{
    fputs("plots: [", out);
    EACH (plot, &overview->plots) {
        put_text(out, "\n{process: ", trace->processes.items[plot->process].label);
        put_text(out, ", unit: ", trace->names.items[plot->name].unit);
        fprintf(out, ", name: %u, rises: %s, points: [", plot->name,
                plot->rises ? "true" : "false");
        EACH (point, &plot->points)
            fprintf(out, "%" PRId64 ",%.15g,", point->time, point->value);
        fputs("]},", out);
    }
    fputs("],\n", out);
}

int report_html(struct report *report, FILE *out)
{
    struct trace *trace = report->trace;
    struct overview overview = {0};
    int error = overview_read(&overview, trace, &report->clocks,
                              report->profile.types & TRACE_TYPE(TRACE_SPAN_BEGIN));

    fprintf(out, "%s<script>\nvar tare = {end: %" PRId64 ", resolution: %" PRId64 ", names: [",
            page_html, report->clocks.end, overview.resolution);
    EACH (name, &trace->names)
        put_text(out, name == trace->names.items ? "" : ",", name->text);
    fputs("],\n", out);
    put_rows(out, trace, &overview);
    put_plots(out, trace, &overview);
    fputs("tables: ", out);
    report_print(report, &(struct page){.out = out, .format = TABLE_JSON, .is_in_html = true});
    fprintf(out, "};\n%s</script>\n", page_js);
    overview_free(&overview);
    return error;
}
