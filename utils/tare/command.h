/* The subcommands of `tare`, one file each. */
#pragma once

enum {
    EXIT_USAGE = 64 /* a bad command line; any other failure exits with 1 */
};

struct command {
    const char *name;
    const char *summary;               /* its line in `tare --help` */
    const char *help;                  /* "Usage: tare NAME ...", then one line per option */
    int (*run)(int argc, char **argv); /* argv[0] is the name; returns the exit status */
};

extern const struct command list_command, stat_command, record_command, report_command,
    export_command, top_command, ctl_command, calibrate_command, compensate_command;

/* For -h and --help: prints the help and returns 0. */
int command_help(const struct command *command);

/* Prints the message and where to find help, and returns EXIT_USAGE. */
int command_misused(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* For getopt_long's '?', after which it has printed the cause itself. Returns EXIT_USAGE. */
int command_bad_option(const struct command *command);
