/* The tables of sampled code. */
#include "analysis/report/tables.h"

static double percent_of(const struct hot_code *hot, const struct hot_place *place)
{
    return 100 * (double)place->ns / (double)hot->ns;
}

enum sampled_runtime {
    IN_PROGRAM,
    IN_MPI,
    IN_OPENMP,
    IN_PTHREADS,
    RUNTIMES
};

static enum sampled_runtime runtime_of(const struct report *report, uint32_t region,
                                       bool has_budget)
{
    if (region == TRACE_NO_NAME)
        return IN_PROGRAM;
    switch (use_of(&report->trace->names.items[region])) {
    case USE_MPI:
    case USE_MPI_SETUP:
        return IN_MPI;
    case USE_WORKER:
    case USE_OPENMP_WAIT:
        return IN_OPENMP;
    case USE_FORK: /* under a budget, it also holds the work of the teams that are left out */
        return has_budget ? IN_PROGRAM : IN_OPENMP;
    case USE_THREAD_WAIT:
        return IN_PTHREADS;
    default:
        return IN_PROGRAM;
    }
}

/* A library that spins while it waits looks like hot code. So the table names the runtime in whose
 * calls a function has over three quarters of its time. */
static const char *runtime_text(const struct tare_map *times, const struct hot_place *function)
{
    static const char *const texts[] = {
        [IN_MPI] = "MPI", [IN_OPENMP] = "OpenMP", [IN_PTHREADS] = "pthreads"};

    for (int runtime = IN_MPI; runtime < RUNTIMES; runtime++) {
        const uint64_t *ns = tare_map_find(times, tare_hash_text(function->function), runtime);
        if (ns && *ns > function->ns / 4 * 3)
            return texts[runtime];
    }
    return NULL;
}

void print_functions(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {
        {"function", "function", COLUMN_TEXT, true}, {"self_ns", "self", COLUMN_NS, false},
        {"percent", "share", COLUMN_PERCENT, false}, {"samples", "samples", COLUMN_NUMBER, false},
        {"inside", "inside", COLUMN_TEXT, false},    {0}};
    struct tare_map times = {0}; /* function and runtime -> ns */
    bool has_budget = false;

    EACH (process, &report->trace->processes)
        has_budget |= process->header.flags & FILE_BUDGETED;
    EACH (place, &report->hot.places)
        *map_at(&times, tare_hash_text(place->function),
                runtime_of(report, place->region, has_budget)) += place->ns;
    table_begin(writer, "functions",
                report->hot.facts.without_kernel
                    ? "Hot code, by sampled CPU time outside the kernel"
                    : "Hot code, by sampled CPU time",
                columns);
    EACH (row, &report->hot.functions)
        ROW(writer, WORDS(row->function), FIGURE(row->ns), FIGURE(percent_of(&report->hot, row)),
            FIGURE(row->samples), WORDS(runtime_text(&times, row)));
    table_end(writer);
    tare_map_free(&times);
}

/* For people, in one column. From malloc. */
static char *describe(const struct hot_place *place, const char *region)
{
    OWNED *line = place->file ? text_of(" %s:%d", place->file, place->line) : text_of("%s", "");

    return text_of("%s%s%s%s%s%s", place->function, place->inlined ? " > " : "",
                   place->inlined ? place->inlined : "", line, region ? "  in " : "",
                   region ? region : "");
}

void print_code(const struct report *report, struct table_writer *writer)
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

    table_begin(writer, "code", "Hot lines", columns);
    EACH (row, &report->hot.places) {
        const char *region =
            row->region == TRACE_NO_NAME ? NULL : report->trace->names.items[row->region].text;
        OWNED *description = describe(row, region);
        ROW(writer, WORDS(row->function), WORDS(row->file),
            FIGURE(row->line ? (double)row->line : NAN), WORDS(region), FIGURE(row->ns),
            FIGURE(percent_of(&report->hot, row)), FIGURE(row->samples), WORDS(row->inlined),
            WORDS(description));
    }
    table_end(writer);
}
