/* `tare list`: prints this machine's events and the ports of its InfiniBand adapters. */
#include <string.h>

#include "base/printable.h"
#include "command.h"
#include "counters/ports.h"
#include "events/list.h"
#include "libraries.h"

#pragma weak tare_ports_visit

/* At file level, since tare_ports_visit passes no context to list_port. */
static struct table_writer writer;

/* A state such as "4: ACTIVE" is shown without its number. */
static void list_port(const struct tare_port *port)
{
    const char *state = strstr(port->state.text, ": ");
    long node = port->numa_node.text[0] ? strtol(port->numa_node.text, NULL, 10) : -1;

    ROW(&writer, WORDS(port->device), WORDS(port->number),
        WORDS(state ? state + 2 : port->state.text), WORDS(port->rate.text),
        WORDS(port->link_layer.text), FIGURE(node < 0 ? NAN : node));
}

static void list_ports(void)
{
    static const struct column columns[] = {{.key = "adapter", .title = "adapter"},
                                            {.key = "port", .title = "port"},
                                            {.key = "state", .title = "state"},
                                            {.key = "rate", .title = "rate"},
                                            {.key = "link_layer", .title = "link"},
                                            {"numa_node", "NUMA node", COLUMN_NUMBER, false},
                                            {0}};

    table_begin(&writer, "adapters", "Adapters", columns);
    tare_ports_visit(list_port);
    table_end(&writer);
}

/* `verdict` goes to CSV and JSON. People see `shown`, which has it in place of the description. */
static void print_event(const struct named_event *event, const char *verdict, const char *shown)
{
    ROW(&writer, WORDS(event->name), WORDS(event->info.unit),
        WORDS(event->info.gauge ? "gauge" : "counter"), WORDS(event->info.description),
        WORDS(verdict), WORDS(shown));
}

static void check_event(const struct named_event *event)
{
    char reason[1024];

    if (!event->source->check || event->source->check(event->code, reason, sizeof reason) == 0) {
        OWNED *shown = text_of("ok: %s", event->info.description);
        print_event(event, "ok", shown);
    } else {
        tare_make_printable(reason);
        OWNED *verdict = text_of("unavailable: %s", reason);
        print_event(event, verdict, verdict);
    }
}

static void list_events(const event_list *events, bool check)
{
    static const struct column columns[] = {{.key = "name", .title = "name"},
                                            {.key = "unit", .title = "unit"},
                                            {.key = "kind", .title = "kind"},
                                            {.key = "description"},
                                            {.key = "check"},
                                            {.title = "description"},
                                            {0}};

    table_begin(&writer, "events", "Events", columns);
    EACH (event, events) {
        if (check)
            check_event(event);
        else
            print_event(event, "", event->info.description);
    }
    table_end(&writer);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {FLAG("check", 'c'), FORMAT_OPTIONS, LAST_OPTIONS};
    event_list events = {0};
    bool check = false;

    writer.out = stdout;
    while (next_option(argc, argv, "ch", options, &writer) != -1)
        check = true;
    if (argc - optind > 1)
        misused("give one pattern, in quotes if it has a *");
    const char *typed = optind < argc ? argv[optind] : "*";
    OWNED *pattern = strpbrk(typed, "*?[") ? text_of("%s", typed) : text_of("*%s*", typed);
    int error = 0;
    /* Some events are not listed, and can be found only by their whole name. */
    if (!events_find_listed(&events, pattern))
        error = events_find(&events, typed);
    if (!error) {
        list_events(&events, check && events.items->source);
        if (writer.format != TABLE_CSV && has_counters() &&
            (optind == argc || event_is_of(events.items, "infiniband")))
            list_ports();
        tables_end(&writer);
    }
    free(events.items);
    return error != 0;
}

const struct command list_command = {
    "list", "show this machine's events and adapters",
    "Usage: tare list [--check] [--csv|--json] [PATTERN]\n"
    "Shows the events whose names contain PATTERN, or match it if it is a glob.\n\n"
    "  -c, --check    try each event, and say why one is unavailable\n"
    "  --csv, --json  print CSV or JSON\n",
    run};
