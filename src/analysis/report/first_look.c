/* The report without a view, for people: the head of each table that matters, on one screen. */
#include <assert.h>
#include <sys/ioctl.h>
#include <sys/param.h>

#include "analysis/efficiency/placement.h"
#include "analysis/output/text.h"
#include "analysis/report/tables.h"

enum {
    ROWS = 5,
    FEW_ROWS = 3,
    WIDTH = 100, /* unless it goes to a terminal */
    WRAPPED_WIDTH_MIN = 25,
    INDENT = 2,
    HINTS_MAX = 12
};

/* The views that have more on what has been shown. */
struct hints {
    const char *views[HINTS_MAX];
    size_t count;
};

static int width_of(const struct table_writer *writer)
{
    struct winsize size;

    if (writer->is_plain || ioctl(fileno(writer->out), TIOCGWINSZ, &size) != 0 || !size.ws_col)
        return WIDTH;
    return size.ws_col;
}

static bool has_kind(const struct report *report, enum trace_kind kind)
{
    for (uint32_t i = 0; i < report->trace->names.count; i++)
        if (report->trace->names.items[i].kind == kind && report->profile.names[i].regions.calls)
            return true;
    return false;
}

/* The regions of OpenMP and MPI are shown only if the program has none of its own, and the tables
 * before have little to say. */
static void print_some_regions(const struct report *report, struct table_writer *writer)
{
    bool has_own = has_kind(report, KIND_USER) || has_kind(report, KIND_FUNCTION);

    print_regions_briefly(report, writer,
                          !has_own && (!report->hot.ns || is_summary(report->trace)));
}

/* Breaks lines at spaces. */
static void print_wrapped(const char *text, struct table_writer *writer)
{
    size_t room = MAX(writer->width, WRAPPED_WIDTH_MIN) - INDENT;

    while (strlen(text) > room) {
        const char *space = memrchr(text, ' ', room + 1);
        if (!space)
            break;
        fprintf(writer->out, "%*s%.*s\n", INDENT, "", (int)(space - text), text);
        text = space + 1;
    }
    fprintf(writer->out, "%*s%s\n", INDENT, "", text);
}

static void print_oversubscription(const struct report *report, struct table_writer *writer)
{
    OWNED *cause = oversubscription_text(report->trace);

    if (!cause)
        return;
    OWNED *shown = text_printable(cause, "");
    OWNED *text = text_of("Warning: %s.", shown);
    print_wrapped(text, writer);
}

static void add_hint(struct hints *hints, const char *view)
{
    for (size_t i = 0; i < hints->count; i++)
        if (strcmp(hints->views[i], view) == 0)
            return;
    assert(hints->count < HINTS_MAX);
    hints->views[hints->count++] = view;
}

static void print_hints(const struct report *report, struct hints *hints,
                        struct table_writer *writer)
{
    if (has_kind(report, KIND_MPI))
        add_hint(hints, is_summary(report->trace) ? "--ranks" : "--sites");
    if (has_kind(report, KIND_OMP) && !is_summary(report->trace))
        add_hint(hints, "--openmp");
    if (report->profile.events || is_summary(report->trace))
        add_hint(hints, "--flat");
    OWNED *views = text_joined(hints->views, hints->count, ", ");
    if (hints->count)
        fprintf(writer->out, "\nFor more: %s\n", views);
}

static struct hints print_parts(const struct report *report, struct table_writer *writer)
{
    static const struct {
        table_printer *print;
        size_t rows; /* 0 for all */
        const char *view;
    } parts[] = {{print_time, 0, "--efficiency"},      {print_efficiency, 0, "--efficiency"},
                 {print_functions, ROWS, "--code"},    {print_worst_causes, ROWS, "--causes"},
                 {print_some_regions, ROWS, "--flat"}, {print_spans, FEW_ROWS, "--flat"},
                 {print_counters, ROWS, "--counters"}, {print_region_counters, ROWS, "--counters"},
                 {print_missing_ranks, 0, "--ranks"}};
    struct hints hints = {0};
    size_t top = writer->top;

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t shown = writer->tables;
        writer->top = report->has_top || !parts[i].rows ? top : parts[i].rows;
        parts[i].print(report, writer);
        if (writer->tables > shown)
            add_hint(&hints, parts[i].view);
    }
    return hints;
}

void print_answers(const struct report *report, struct table_writer *writer)
{
    print_run(report, writer);
    print_parts(report, writer);
}

void print_first_look(const struct report *report, struct table_writer *writer)
{
    OWNED *gaps = gaps_text(report);

    writer->width = width_of(writer);
    print_run(report, writer);
    if (gaps)
        fprintf(writer->out, "  %s.\n", gaps);
    print_oversubscription(report, writer);
    struct hints hints = print_parts(report, writer);
    print_hints(report, &hints, writer);
}
