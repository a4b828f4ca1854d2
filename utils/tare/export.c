/* `tare export`: its options. The formats are in analysis/export. */
#include "analysis/export/export.h"

#include <string.h>

#include "analysis/open.h"
#include "command.h"

enum {
    FROM = OPTION_OWN,
    TO,
    MIN_DURATION,
    RANK,
    THREAD,
    NAME,
    STRICT
};

static const struct format *format_named(const char *name)
{
    static const struct format *const formats[] = {
        &paje_format,   &ctf_format, &folded_format,
#ifdef HAVE_YAJL
        &chrome_format,
#endif
#ifdef HAVE_OTF2
        &otf2_format,
#endif
    };

    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcasecmp(name, formats[i]->name) == 0)
            return formats[i];
    if (strcasecmp(name, "chrome") == 0)
        need_json();
    if (strcasecmp(name, "otf2") == 0)
        misused("this tare was built without OTF2; install libopen-trace-format2-dev, and build it "
                "again");
    misused("'%s' is not chrome, paje, otf2, ctf or folded", name);
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {VALUED("format", 'f'),
                                            VALUED("output", 'o'),
                                            FLAG("verbose", 'v'),
                                            FLAG("strict", STRICT),
                                            VALUED("from", FROM),
                                            VALUED("to", TO),
                                            VALUED("min-duration", MIN_DURATION),
                                            VALUED("rank", RANK),
                                            VALUED("thread", THREAD),
                                            VALUED("name", NAME),
                                            LAST_OPTIONS};
    struct export export = {.filter = NO_FILTER};
    const char *path = NULL, *format = "chrome";

    for (int option; (option = next_option(argc, argv, "f:o:vh", options, NULL)) != -1;) {
        switch (option) {
        case 'f':
            format = optarg;
            break;
        case 'o':
            path = optarg;
            break;
        case 'v':
            export.verbose = true;
            break;
        case STRICT:
            export.strict = true;
            break;
        case FROM:
            export.filter.from = duration_argument(optarg, SECOND);
            break;
        case TO:
            export.filter.to = duration_argument(optarg, SECOND);
            break;
        case MIN_DURATION:
            export.filter.min_duration = duration_argument(optarg, SECOND);
            break;
        case RANK:
            export.filter.ranks = optarg;
            break;
        case THREAD:
            export.filter.threads = optarg;
            break;
        case NAME:
            export.filter.names = optarg;
            break;
        }
    }
    export.format = format_named(format);
    if (export.format->is_folder && !path)
        misused("%s is a folder; name it with -o", export.format->name);
    if (export.filter.from > export.filter.to)
        misused("--from is later than --to");
    if (open_for_analysis(trace_argument(argc, argv), &export.trace))
        return 1;
    int error = export_trace(&export, path);
    trace_close(export.trace);
    return error != 0;
}

const struct command export_command = {
    "export", "write a trace for another tool",
    "Usage: tare export [--format FORMAT] [-o OUT] [FILTER...] DIR\n\n"
    "  -f, --format FORMAT   chrome (the default), paje, otf2, ctf or folded\n"
    "  -o, --output OUT      a file, or for otf2 and ctf a new folder; default: standard output\n"
    "  -v, --verbose         chrome: a B and an E event for each region, not one X\n"
    "                        otf2: also the events and locations that Scalasca refuses\n"
    "  --from TIME           leave out what lies before this time, as in 1.5s\n"
    "  --to TIME             leave out what lies after it\n"
    "  --min-duration TIME   only regions and spans that last at least this long\n"
    "  --rank RANKS          only these ranks, as in 0,4-7\n"
    "  --thread THREADS      only these thread ids or globs of their labels\n"
    "  --name GLOBS          only these regions, spans, marks and counters\n"
    "  --strict              fail if the begins and ends of spans do not pair up\n",
    run};
