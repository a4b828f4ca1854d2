/* The tables of sampled code. */
#include "analysis/report/report.h"

static double percent_of(const struct hot_code *hot, const struct hot_place *place)
{
    return 100 * (double)place->ns / (double)hot->ns;
}

void print_functions(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{"function", "function", COLUMN_TEXT, true},
                                            {"self_ns", "self", COLUMN_NS, false},
                                            {"percent", "share", COLUMN_PERCENT, false},
                                            {"samples", "samples", COLUMN_NUMBER, false},
                                            {0}};

    table_begin(page, "functions",
                report->hot.facts.without_kernel
                    ? "Hot code, by sampled CPU time outside the kernel"
                    : "Hot code, by sampled CPU time",
                columns);
    EACH (row, &report->hot.functions)
        ROW(page, WORDS(row->function), FIGURE(row->ns), FIGURE(percent_of(&report->hot, row)),
            FIGURE(row->samples));
    table_end(page);
}

/* For people, in one column. From malloc. */
static char *describe(const struct hot_place *place, const char *region)
{
    OWNED *line = place->file ? text_of(" %s:%d", place->file, place->line) : text_of("%s", "");

    return text_of("%s%s%s%s%s%s", place->function, place->inlined ? " > " : "",
                   place->inlined ? place->inlined : "", line, region ? "  in " : "",
                   region ? region : "");
}

void print_code(const struct report *report, struct page *page)
{
    static const struct column columns[] = {{.key = "function"},
                                            {.key = "file"},
                                            {.key = "line", .type = COLUMN_NUMBER},
                                            {.key = "region"},
                                            {"self_ns", "self", COLUMN_NS, false},
                                            {"percent", "share", COLUMN_PERCENT, false},
                                            {"samples", "samples", COLUMN_NUMBER, false},
                                            {.key = "inlined"},
                                            {NULL, "function, line and region", COLUMN_TEXT, true},
                                            {0}};

    table_begin(page, "code", "Hot lines", columns);
    EACH (row, &report->hot.places) {
        const char *region =
            row->region == TRACE_NO_NAME ? NULL : report->trace->names.items[row->region].text;
        OWNED *description = describe(row, region);
        ROW(page, WORDS(row->function), WORDS(row->file),
            FIGURE(row->line ? (double)row->line : NAN), WORDS(region), FIGURE(row->ns),
            FIGURE(percent_of(&report->hot, row)), FIGURE(row->samples), WORDS(row->inlined),
            WORDS(description));
    }
    table_end(page);
}
