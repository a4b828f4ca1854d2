/* The subcommands of `tare`, one file each, and what they use to read their command lines.
 * main.c has next_option and misused, since those need to know the subcommand.
 *
 * Ownership: it allocates nothing. The texts that it returns are those of argv.
 * Threads: tare's main thread only. */
#pragma once

#include <getopt.h>
#include <stdint.h>

#include "analysis/memory.h"
#include "analysis/output/table.h"
#include "base/log.h"

enum {
    EXIT_USAGE = 64 /* a bad command line; any other failure exits with 1 */
};

/* In ns. */
#define MS UINT64_C(1000000)
#define SECOND (1000 * MS)

struct command {
    const char *name;
    const char *summary;               /* its line in `tare --help` */
    const char *help;                  /* "Usage: tare NAME ...", then one line per option */
    int (*run)(int argc, char **argv); /* returns the exit status */
};

extern const struct command list_command, stat_command, record_command, report_command,
    export_command, top_command, ctl_command, calibrate_command, compensate_command, diff_command;

enum {
    OPTION_CSV = 256,
    OPTION_JSON,
    OPTION_TOP,
    OPTION_SORT,
    OPTION_OWN /* the first code for a subcommand's own options */
};

/* clang-format off */
#define FLAG(name, code) {name, no_argument, NULL, code}
#define VALUED(name, code) {name, required_argument, NULL, code}
#define FORMAT_OPTIONS FLAG("csv", OPTION_CSV), FLAG("json", OPTION_JSON)
#define ROW_OPTIONS VALUED("top", OPTION_TOP), VALUED("sort", OPTION_SORT)
#define LAST_OPTIONS FLAG("help", 'h'), {0}
/* clang-format on */

/* getopt_long, which exits after --help or a mistake, and puts FORMAT_OPTIONS and ROW_OPTIONS into
 * `writer`. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
                struct table_writer *writer);

/* Prints the message and where to find help, and exits. */
__attribute__((format(printf, 1, 2), noreturn)) void misused(const char *format, ...);

/* These exit for a bad value. A bare number counts in `default_ns`. */
uint64_t duration_argument(const char *text, uint64_t default_ns);
uint64_t interval_argument(const char *text);
uint64_t count_argument(const char *text);
uint64_t size_argument(const char *text);

/* The one argument that is left after the options. */
const char *trace_argument(int argc, char **argv);

/* Exits if this build cannot write JSON. */
void need_json(void);

/* Raises the soft limit on open files to the hard one: each counter needs a descriptor. */
void allow_many_descriptors(void);
