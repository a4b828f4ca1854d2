/* The table of MPI's call sites. */
#include "analysis/edges/messages.h"
#include "analysis/pass.h"
#include "analysis/report/tables.h"
#include "format/code.h"

/* The profile also knows the calls that are only in tallies. They have no site, and so join the
 * row under the name of their function. From malloc. */
static struct site_sums *with_tallied_calls(const struct report *report)
{
    const struct trace *trace = report->trace;
    struct site_sums *rows = NEW(struct site_sums, trace->names.count);

    for (uint32_t i = 0; i < trace->names.count; i++) {
        const struct sums *all = &report->profile.names[i].regions;
        rows[i] = report->sites.by_name[i];
        if (trace->names.items[i].kind == KIND_MPI &&
            trace->names.items[i].callee == TRACE_NO_NAME) {
            rows[i].calls = all->calls;
            rows[i].total_ns = all->total;
        }
    }
    for (uint32_t i = 0; i < trace->names.count; i++) {
        uint32_t callee = trace->names.items[i].callee;
        if (callee != TRACE_NO_NAME) {
            rows[callee].calls -= rows[i].calls;
            rows[callee].total_ns -= (uint64_t)rows[i].total_ns;
        }
    }
    return rows;
}

static void print_site(const struct report *report, uint32_t index, const struct site_sums *rows,
                       struct table_writer *writer)
{
    const struct trace_name *names = report->trace->names.items;
    bool has_caller = names[index].callee != TRACE_NO_NAME;
    uint32_t callee = has_caller ? names[index].callee : index;
    const struct site_sums *sums = &rows[index];
    OWNED *text = text_of("%s", names[index].text);
    struct code_caller caller = code_caller_split(text);
    OWNED *place = caller.file ? text_of("%s:%d", caller.file, caller.line) : NULL;

    /* Any site of this function may have made the calls that have none. */
    bool lacks_calls = has_caller && rows[callee].calls;
    bool is_partial = sums->is_partial || lacks_calls || report->clocks.unaligned ||
                      messages_lack_edges(&names[callee]) ||
                      sums->calls > report->sites.by_name[index].calls;
    bool has_wait = !sums->is_thinned && (sums->wait_ns || !is_partial);
    bool is_estimate = lacks_calls || (has_wait && is_partial);
    const char *doubt = report->clocks.unaligned ? "estimate" : "at least";

    ROW(writer, WORDS(names[callee].text), WORDS(caller.function), WORDS(caller.file),
        FIGURE(caller.line ? (long double)caller.line : NAN), FIGURE(sums->calls),
        FIGURE(sums->total_ns), FIGURE(has_wait ? (long double)sums->wait_ns : NAN),
        FIGURE_AS(is_estimate ? doubt : "", is_estimate), WORDS(caller.address),
        WORDS(place ? place : caller.address), WORDS(caller.function));
}

void print_sites(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"name", "call", COLUMN_TEXT, false},
                                            {.key = "function"},
                                            {.key = "file"},
                                            {.key = "line", .type = COLUMN_NUMBER},
                                            {"calls", "calls", COLUMN_NUMBER, false},
                                            {"total_ns", "total", COLUMN_NS, false},
                                            {"wait_ns", "waiting", COLUMN_NS, false},
                                            {"estimated", "figures", COLUMN_NUMBER, false},
                                            {.key = "address"},
                                            {.title = "place"},
                                            {.title = "function", .last = true},
                                            {0}};
    struct site_sums *rows = with_tallied_calls(report);
    ranking order = {0};
    bool lacks_sites = false;

    for (uint32_t i = 0; i < report->trace->names.count; i++) {
        if (!rows[i].calls)
            continue;
        *PUSH(&order) = (struct ranked){i, (double)rows[i].total_ns};
        lacks_sites |= report->trace->names.items[i].callee == TRACE_NO_NAME;
    }
    if (lacks_sites)
        tare_log("%s, so they are summed by MPI function",
                 is_summary(report->trace) ? "a summary has no sites of calls"
                                           : "the trace has no sites for some calls");
    rank_heaviest_first(&order);
    table_begin(writer, "sites", "MPI calls by site, summed over ranks", columns);
    EACH (row, &order)
        print_site(report, row->index, rows, writer);
    table_end(writer);
    free(order.items);
    free(rows);
}
