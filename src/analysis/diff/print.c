/* The tables of a comparison. */
#include <string.h>

#include "analysis/diff/diff.h"
#include "analysis/memory.h"
#include "analysis/output/text.h"
#include "base/number.h"

static const struct column columns[] = {{"name", "name", COLUMN_TEXT, true},
                                        {.key = "kind", .title = "kind"},
                                        {"a_ns", "A", COLUMN_NS, false},
                                        {"b_ns", "B", COLUMN_NS, false},
                                        {"change_ns", "change", COLUMN_NS, false},
                                        {"margin_ns", "+/-", COLUMN_NS, false},
                                        {"change_percent", "percent", COLUMN_PERCENT, false},
                                        {.key = "verdict", .title = "verdict"},
                                        {.key = "fails", .type = COLUMN_NUMBER},
                                        {.key = "a_calls", .type = COLUMN_NUMBER},
                                        {.key = "b_calls", .type = COLUMN_NUMBER},
                                        {.key = "a_runs", .type = COLUMN_NUMBER},
                                        {.key = "b_runs", .type = COLUMN_NUMBER},
                                        {.key = "a_name"},
                                        {.key = "guessed", .type = COLUMN_NUMBER},
                                        {.key = "estimated", .type = COLUMN_NUMBER},
                                        {.title = "note"},
                                        {0}};

static long double mean_calls(const struct measure *measure)
{
    bool has_calls = measure && (measure->kind == MEASURE_REGION || measure->kind == MEASURE_SPAN);

    return has_calls && !measure->is_unknown ? measure->calls / measure->timing.runs : NAN;
}

static bool is_estimate(const struct measure_pair *pair)
{
    return (pair->a && pair->a->is_estimate) || (pair->b && pair->b->is_estimate);
}

static char *note_on(const struct time_change *change)
{
    const struct measure_pair *pair = &change->pair;
    bool has_moved = pair->a && pair->b && strcmp(pair->a->name, pair->b->name) != 0;
    OWNED *former = text_of("was %s", has_moved ? place_in_name(pair->a->name) : "");
    const char *notes[4] = {0};
    size_t count = 0;

    if (change->fails)
        notes[count++] = "FAILS";
    if (pair->is_guess)
        notes[count++] = "guess";
    if (is_estimate(pair))
        notes[count++] = "estimate";
    if (has_moved)
        notes[count++] = former;
    return text_joined(notes, count, ", ");
}

static void print_change(const struct diff *diff, const struct time_change *change,
                         struct table_writer *writer)
{
    static const char *const kinds[] = {[MEASURE_RUN] = "run",
                                        [MEASURE_REGION] = "region",
                                        [MEASURE_SPAN] = "span",
                                        [MEASURE_FUNCTION] = "function"};
    static const char *const verdicts[] = {
        [VERDICT_SAME] = "same",           [VERDICT_NOISE] = "noise",
        [VERDICT_SLOWER] = "slower",       [VERDICT_FASTER] = "faster",
        [VERDICT_ONLY_A] = "only in A",    [VERDICT_ONLY_B] = "only in B",
        [VERDICT_UNKNOWN] = "not measured"};
    const struct measure *measure = measure_of_change(change);
    const struct measure_pair *pair = &change->pair;
    double percent = pair->b && change->a_ns > 0 ? 100 * change->ns / change->a_ns : NAN;
    OWNED *signed_ns =
        text_of("%s%s", change->ns > 0 ? "+" : "", tare_format_duration(rint(change->ns)).text);
    OWNED *signed_percent = text_of("%+.1f%%", percent);
    OWNED *note = note_on(change);

    ROW(writer, WORDS(measure->name), WORDS(kinds[measure->kind]), FIGURE(change->a_ns),
        FIGURE(change->b_ns), FIGURE_AS(isnan(change->ns) ? NULL : signed_ns, change->ns),
        FIGURE(change->margin_ns), FIGURE_AS(isnan(percent) ? NULL : signed_percent, percent),
        WORDS(verdicts[change->verdict]), FIGURE(change->fails), FIGURE(mean_calls(pair->a)),
        FIGURE(mean_calls(pair->b)), FIGURE(diff->a.runs.count), FIGURE(diff->b.runs.count),
        WORDS(pair->a ? pair->a->name : NULL), FIGURE(pair->is_guess), FIGURE(is_estimate(pair)),
        WORDS(note));
}

static char *describe(const struct diff_side *side)
{
    OWNED *path = text_printable(side->path, "");

    return text_of("%s (%zu run%s)", path, side->runs.count, side->runs.count == 1 ? "" : "s");
}

void diff_print(const void *context, struct table_writer *writer)
{
    const struct diff *diff = context;
    OWNED *a = describe(&diff->a);
    OWNED *b = describe(&diff->b);
    OWNED *title = text_of("A is %s, and B is %s%s", a, b,
                           isnan(diff->run.margin_ns) ? "; repeats would show the noise" : "");

    table_begin(writer, "run", title, columns);
    print_change(diff, &diff->run, writer);
    table_pin_rows(writer);
    if (writer->format != TABLE_CSV) {
        table_end(writer);
        table_begin(writer, "changes", "Changes, summed over threads and ranks", columns);
    }
    EACH (change, &diff->changes)
        print_change(diff, change, writer);
    table_end(writer);
    tables_end(writer);
}
