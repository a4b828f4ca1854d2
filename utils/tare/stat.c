/* `tare stat`: reads counters while a command runs, and prints how much they rose. */
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/counters.h"
#include "analysis/output/destination.h"
#include "base/clock.h"
#include "base/number.h"
#include "child.h"
#include "command.h"
#include "events/watch.h"
#include "libraries.h"

static const struct column columns[] = {{"name", "event", COLUMN_TEXT, true},
                                        {"value", "value", COLUMN_NUMBER, false},
                                        {.key = "unit"},
                                        {"per_second", "rate", COLUMN_NUMBER, false},
                                        {.key = "status", .title = "status"},
                                        {.key = "start_s", .type = COLUMN_NUMBER},
                                        {.key = "end_s", .type = COLUMN_NUMBER},
                                        {0}};

enum {
    SCREENFUL = 24 /* rows */
};

struct stat_run {
    struct table_writer writer;
    struct watch watch;
    long long *previous; /* by event: its value in the latest table */
    uint64_t interval;   /* ns between tables, or 0 for the totals alone */
    uint64_t start;      /* on CLOCK_MONOTONIC */
    uint64_t shown;      /* the time of the latest table, in ns since `start` */
    bool hide_idle;      /* leaves out the events that have not moved */
};

static void print_rows(struct stat_run *state, uint64_t now)
{
    long long *previous = state->previous;
    double seconds = (double)(now - state->shown) / 1e9;

    EACH (reading, &state->watch.readings) {
        const struct tare_event_info *info = &reading->event->info;
        long double value = reading->value - (info->gauge ? 0 : *previous);
        long double rate = info->gauge ? NAN : value / seconds;
        OWNED *value_text = amount_text(value, info->unit, "");
        OWNED *rate_text = info->gauge ? NULL : amount_text(rate, info->unit, "/s");
        struct count_text status = status_words(reading->status);
        *previous++ = reading->value;
        if (value != 0 || reading->status || !state->hide_idle)
            ROW(&state->writer, WORDS(reading->event->name), {.text = value_text, .number = value},
                WORDS(info->unit), {.text = rate_text, .number = rate}, WORDS(status.text),
                FIGURE(state->shown / 1e9L), FIGURE(now / 1e9L));
    }
    state->shown = now;
}

/* Text has a new table each time. CSV and JSON have one table, which gets more rows. */
static void show(struct stat_run *state, const char *heading, uint64_t now)
{
    OWNED *title = text_of("%s %s", heading, tare_format_duration((double)now).text);
    bool own_table = state->writer.format == TABLE_TEXT;

    if (own_table)
        table_begin(&state->writer, NULL, title, columns);
    print_rows(state, now);
    if (own_table)
        table_end(&state->writer);
    fflush(state->writer.out);
}

static uint64_t read_now(struct stat_run *state)
{
    watch_read(&state->watch, true);
    return state->watch.read_ns - state->start;
}

static void count(struct stat_run *state, struct child *child)
{
    uint64_t due = state->interval ? state->start + state->interval : NO_DEADLINE;
    uint64_t poll = state->watch.poll_ns ? state->watch.poll_ns : NO_DEADLINE;
    bool for_people = state->writer.format == TABLE_TEXT;

    if (!for_people)
        table_begin(&state->writer, "events", NULL, columns);
    while (!child_wait(child, MIN(due, clock_ns(CLOCK_MONOTONIC) + poll))) {
        uint64_t now = read_now(state);
        if (state->start + now >= due) {
            show(state, "Until", now);
            due = next_deadline(due, state->interval);
        }
    }
    uint64_t now = read_now(state);
    if (state->interval)
        show(state, "Until", now);
    if (for_people || !state->interval) {
        memset(state->previous, 0, state->watch.readings.count * sizeof *state->previous);
        state->shown = 0;
        show(state, "Totals over", now);
    }
    if (!for_people)
        table_end(&state->writer);
    tables_end(&state->writer);
}

/* Standard output belongs to the command, unless "-" asks for it. */
static int open_output(struct table_writer *writer, const char *path, bool has_command)
{
    if (!path)
        writer->out = has_command ? stderr : stdout;
    else if (strcmp(path, "-") == 0)
        writer->out = stdout;
    else
        writer->out = fopen(path, "we");
    return writer->out ? 0 : cannot_write(path, errno);
}

static int measure(struct stat_run *state, const event_list *events, char **command,
                   const char *path)
{
    struct child child;

    if (child_prepare(&child, command))
        return 1;
    allow_many_descriptors();
    watch_without_sampler();
    int error = watch_start(&state->watch, events, child.pid);
    if (!error)
        error = open_output(&state->writer, path, command[0] != NULL);
    if (error) {
        child_cancel(&child);
        return 1;
    }
    if (state->watch.readings.count <= SCREENFUL)
        state->hide_idle = false;
    state->previous = NEW(long long, events->count);
    state->start = state->watch.read_ns;
    child_release(&child);
    count(state, &child);
    error = stream_finish(state->writer.out, path ? path : "the totals");
    free(state->previous);
    int status = child_status(&child);
    return status ? status : error != 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("events", 'e'), VALUED("interval", 'I'),
                                            VALUED("output", 'o'), FORMAT_OPTIONS, LAST_OPTIONS};
    struct stat_run state = {0};
    event_list events = {0};
    const char *path = NULL;
    int error = 0;

    for (int option;
         (option = next_option(argc, argv, "+e:I:o:h", options, &state.writer)) != -1;) {
        if (option == 'I')
            state.interval = interval_argument(optarg);
        else if (option == 'o')
            path = optarg;
        else if (!error)
            error = events_find(&events, optarg);
    }
    if (!error && !events.count) {
        if (has_libtare())
            error = events_find(&events, "timing:::clock:wall_ns");
        events_find_default(&events);
        state.hide_idle = state.writer.format == TABLE_TEXT;
    }
    if (!error)
        error = events_add_energy(&events);
    int status = error ? 1 : measure(&state, &events, argv + optind, path);
    watch_end(&state.watch);
    free(events.items);
    return status;
}

const struct command stat_command = {
    "stat", "count events while a command runs",
    "Usage: tare stat [-e EVENTS] [-I INTERVAL] [-o FILE] [--csv|--json] [-- COMMAND...]\n"
    "Counts until the command ends, or without one until it is interrupted.\n\n"
    "  -e, --events EVENTS      comma-separated names or globs; default: network, disks,\n"
    "                           energy\n"
    "  -I, --interval INTERVAL  also print the counts this often, as in 500ms\n"
    "  -o, --output FILE        default: standard error with a command, else standard output\n"
    "  --csv, --json            print CSV or JSON\n",
    run};
