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
    SCREENFUL = 24
};

struct counting {
    struct table_writer writer;
    struct watch watch;
    long long *previous;
    uint64_t interval, start, shown; /* `shown` counts from `start` */
    bool hide_idle;
};

static void print_rows(struct counting *counting, uint64_t now)
{
    long long *previous = counting->previous;
    double seconds = (double)(now - counting->shown) / 1e9;

    EACH (reading, &counting->watch.readings) {
        const struct tare_event_info *info = &reading->event->info;
        long double value = reading->value - (info->gauge ? 0 : *previous);
        long double rate = info->gauge ? NAN : value / seconds;
        OWNED *value_text = amount_text(value, info->unit, "");
        OWNED *rate_text = info->gauge ? NULL : amount_text(rate, info->unit, "/s");
        struct count_text status = status_words(reading->status);
        *previous++ = reading->value;
        if (value != 0 || reading->status || !counting->hide_idle)
            ROW(&counting->writer, WORDS(reading->event->name), {value_text, value, 0},
                WORDS(info->unit), {rate_text, rate, 0}, WORDS(status.text),
                FIGURE(counting->shown / 1e9L), FIGURE(now / 1e9L));
    }
    counting->shown = now;
}

/* People get a table each time, and programs more rows of the one table. */
static void show(struct counting *counting, const char *heading, uint64_t now)
{
    OWNED *title = text_of("%s %s", heading, tare_format_duration((double)now).text);
    bool own_table = counting->writer.format == TABLE_TEXT;

    if (own_table)
        table_begin(&counting->writer, NULL, title, columns);
    print_rows(counting, now);
    if (own_table)
        table_end(&counting->writer);
    fflush(counting->writer.out);
}

static uint64_t read_now(struct counting *counting)
{
    watch_read(&counting->watch, true);
    return counting->watch.read_ns - counting->start;
}

static void count(struct counting *counting, struct child *child)
{
    uint64_t due = counting->interval ? counting->start + counting->interval : UINT64_MAX / 2;
    uint64_t poll = counting->watch.poll_ns ? counting->watch.poll_ns : UINT64_MAX / 4;
    bool for_people = counting->writer.format == TABLE_TEXT;

    if (!for_people)
        table_begin(&counting->writer, "events", NULL, columns);
    while (!child_wait(child, MIN(due, clock_ns(CLOCK_MONOTONIC) + poll))) {
        uint64_t now = read_now(counting);
        if (counting->start + now >= due) {
            show(counting, "Until", now);
            due = next_deadline(due, counting->interval);
        }
    }
    uint64_t now = read_now(counting);
    if (counting->interval)
        show(counting, "Until", now);
    if (for_people || !counting->interval) {
        memset(counting->previous, 0, counting->watch.readings.count * sizeof *counting->previous);
        counting->shown = 0;
        show(counting, "Totals over", now);
    }
    if (!for_people)
        table_end(&counting->writer);
    tables_end(&counting->writer);
}

static int measure(struct counting *counting, const event_list *events, char **command,
                   const char *path)
{
    struct child child;

    if (child_prepare(&child, command))
        return 1;
    allow_many_descriptors();
    watch_without_sampler();
    int error = watch_start(&counting->watch, events, child.pid);
    counting->writer.out = command[0] && !path ? stderr : stdout;
    if (!error && path && strcmp(path, "-") != 0 && !(counting->writer.out = fopen(path, "we")))
        error = cannot_write(path, errno);
    if (error) {
        child_cancel(&child);
        return 1;
    }
    counting->hide_idle &= counting->watch.readings.count > SCREENFUL;
    counting->previous = NEW(long long, events->count);
    counting->start = counting->watch.read_ns;
    child_release(&child);
    count(counting, &child);
    error = stream_finish(counting->writer.out, path ? path : "the totals");
    free(counting->previous);
    int status = child_status(&child);
    return status ? status : error != 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("events", 'e'), VALUED("interval", 'I'),
                                            VALUED("output", 'o'), FORMAT_OPTIONS, LAST_OPTIONS};
    struct counting counting = {0};
    event_list events = {0};
    const char *path = NULL;
    int error = 0;

    for (int option;
         (option = next_option(argc, argv, "+e:I:o:h", options, &counting.writer)) != -1;) {
        if (option == 'e')
            error = error ? error : events_find(&events, optarg);
        else if (option == 'I')
            counting.interval = interval_argument(optarg);
        else
            path = optarg;
    }
    if (!error && !events.count) {
        error = has_libtare() ? events_find(&events, "timing:::clock:wall_ns") : 0;
        events_find_default(&events);
        counting.hide_idle = counting.writer.format == TABLE_TEXT;
    }
    error = error ? error : events_add_energy(&events);
    int status = error ? 1 : measure(&counting, &events, argv + optind, path);
    watch_end(&counting.watch);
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
