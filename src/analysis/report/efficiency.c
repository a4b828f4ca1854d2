/* The tables of how the time divides, of the efficiencies, and of where threads ran. */
#include "analysis/efficiency/figures.h"
#include "analysis/efficiency/placement.h"
#include "analysis/report/tables.h"

/* clang-format off */
#define DOUBT_COLUMNS {.key = "estimated", .type = COLUMN_NUMBER}, {"note", "note", COLUMN_TEXT, true}
#define DOUBT_CELLS(doubts) FIGURE((doubts) != 0), WORDS(note_on(doubts))
#define PART_COLUMNS(key, title) \
    {key "_ns", NULL, COLUMN_NS, false}, {key "_percent", title, COLUMN_PERCENT, false}
#define PART_CELLS(time, part) \
    FIGURE((time).parts[part]), FIGURE(100 * (time).parts[part] / (time).total)
#define FRACTION_COLUMNS(key, title) \
    {key, NULL, COLUMN_NUMBER, false}, {NULL, title, COLUMN_PERCENT, false}
#define FRACTION_CELLS(fraction) FIGURE(fraction), FIGURE(100 * (fraction))
/* clang-format on */

/* The text for the gravest of the doubts, or NULL. */
static const char *note_on(unsigned doubts)
{
    static const struct {
        enum doubt doubt;
        const char *text;
    } notes[] = {{DOUBT_DROPPED, "events were lost"},
                 {DOUBT_PAUSED, "recording was partly off"},
                 {DOUBT_THREAD_DETAIL, "waits of threads are missing"},
                 {DOUBT_MISSED_TIME, "the samples missed much"},
                 {DOUBT_UNFINISHED, "the run did not finish"},
                 {DOUBT_MISSING_RANKS, "ranks are missing"},
                 {DOUBT_NO_MPI_WAITS, "MPI includes its waits"},
                 {DOUBT_SOME_MPI_WAITS, "MPI may include waits"},
                 {DOUBT_SAMPLED | DOUBT_TALLIED_TEAMS, "estimate"},
                 {DOUBT_COST, "parts include tare's cost"}};

    for (size_t i = 0; i < COUNT_OF(notes); i++)
        if (doubts & notes[i].doubt)
            return notes[i].text;
    return NULL;
}

void print_time(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{"threads", "threads", COLUMN_NUMBER, false},
                                            {"total_ns", "total", COLUMN_NS, false},
                                            PART_COLUMNS("computation", "computation"),
                                            PART_COLUMNS("mpi", "MPI"),
                                            PART_COLUMNS("openmp", "OpenMP"),
                                            PART_COLUMNS("waiting", "waiting"),
                                            PART_COLUMNS("tare", "tare"),
                                            PART_COLUMNS("unknown", "unknown"),
                                            DOUBT_COLUMNS,
                                            {0}};
    struct division time =
        divide_time(&report->profile.uses, &report->mpi_sums, !report->clocks.unaligned);

    table_begin(writer, "time", "Time, summed over threads", columns);
    if (time.total > 0)
        ROW(writer, FIGURE(time.threads), FIGURE(time.total), PART_CELLS(time, PART_COMPUTATION),
            PART_CELLS(time, PART_MPI), PART_CELLS(time, PART_OPENMP),
            PART_CELLS(time, PART_WAITING), PART_CELLS(time, PART_TARE),
            PART_CELLS(time, PART_UNKNOWN), DOUBT_CELLS(time.doubts));
    table_end(writer);
}

void print_efficiency(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{.key = "model", .title = "model"},
                                            FRACTION_COLUMNS("parallel", "parallel"),
                                            FRACTION_COLUMNS("load_balance", "load balance"),
                                            FRACTION_COLUMNS("communication", "communication"),
                                            FRACTION_COLUMNS("serial", "serial"),
                                            FRACTION_COLUMNS("serialisation", "serialisation"),
                                            FRACTION_COLUMNS("transfer", "transfer"),
                                            DOUBT_COLUMNS,
                                            {0}};
    struct efficiencies all =
        efficiencies_of(&report->profile.uses, &report->mpi_sums, !report->clocks.unaligned);

    table_begin(writer, "efficiency", "Efficiency", columns);
    for (struct efficiency *row = all.rows; row < all.rows + all.count; row++) {
        /* A first look has to fit in a line. */
        if (writer->format == TABLE_TEXT && !(report->views & VIEW_EFFICIENCY))
            row->serialisation = row->transfer = NAN;
        ROW(writer, WORDS(row->model), FRACTION_CELLS(row->parallel),
            FRACTION_CELLS(row->load_balance), FRACTION_CELLS(row->communication),
            FRACTION_CELLS(row->serial), FRACTION_CELLS(row->serialisation),
            FRACTION_CELLS(row->transfer), DOUBT_CELLS(row->doubts));
    }
    table_end(writer);
}

/* The time off the processor. The kernel's clocks and the trace's differ a little, so this keeps it
 * from falling below the time that was ready. */
static double time_off(const struct thread_placement *placement)
{
    double ns = placement->life - placement->ran;

    return isnan(ns) ? NAN : fmax(ns, fmax(placement->ready, 0));
}

void print_placement(const struct report *report, struct table_writer *writer)
{
    static const struct column columns[] = {{.key = "process", .title = "process"},
                                            {.key = "thread", .title = "thread"},
                                            {.key = "host", .title = "host"},
                                            {.key = "binding", .title = "binding"},
                                            {"duration_ns", "duration", COLUMN_NS, false},
                                            {"off_processor_ns", "off processor", COLUMN_NS, false},
                                            {"ready_ns", "but ready", COLUMN_NS, false},
                                            {0}};
    const struct trace *trace = report->trace;
    struct thread_placement *placements = placements_of_trace(trace);

    table_begin(writer, "placement", "Placement of threads", columns);
    for (uint32_t i = 0; i < trace->threads.count; i++) {
        const struct trace_process *process = process_of_thread(trace, i);
        const struct thread_placement *placement = &placements[i];
        if (is_of_program(trace, process))
            ROW(writer, WORDS(process->label), WORDS(trace->threads.items[i].label),
                WORDS(process->header.host), WORDS(placement->binding), FIGURE(placement->life),
                FIGURE(time_off(placement)), FIGURE(placement->ready));
    }
    table_end(writer);
    free(placements);
}

void tell_oversubscription(const struct report *report)
{
    OWNED *text = oversubscription_text(report->trace);

    if (text)
        tare_log("%s", text);
}
