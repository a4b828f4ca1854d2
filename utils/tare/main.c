/* The entry of `tare`: picks the subcommand, and prints help and usage errors. */
#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "analysis/open.h"
#include "analysis/output/destination.h"
#include "analysis/partitions/partitions.h"
#include "command.h"

static const struct command *const commands[] = {
    &list_command,   &stat_command, &record_command, &report_command,    &diff_command,
    &export_command, &top_command,  &ctl_command,    &calibrate_command, &compensate_command,
};

static const struct command *chosen;
static char invocation[32] = "tare";

static __attribute__((noreturn)) void point_to_help(void)
{
    fprintf(stderr, "Try '%s --help'.\n", invocation);
    exit(EXIT_USAGE);
}

void misused(const char *format, ...)
{
    char message[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tare_log("%s", message);
    point_to_help();
}

static void print_help(FILE *out)
{
    if (chosen) {
        fprintf(out, "%s\nThe manual page tare-%s(1) has the details.\n", chosen->help,
                chosen->name);
        return;
    }
    fputs("Usage: tare COMMAND [ARGUMENT...]\nMeasures parallel programs, and subtracts its own "
          "cost.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'tare COMMAND --help' shows a command's options; tare(1) is the manual.\n", out);
}

static void take_table_option(struct table_writer *writer, int option)
{
    switch (option) {
    case OPTION_CSV:
        writer->format = TABLE_CSV;
        break;
    case OPTION_JSON:
        need_json();
        writer->format = TABLE_JSON;
        break;
    case OPTION_TOP:
        writer->top = count_argument(optarg);
        break;
    case OPTION_SORT:
        writer->sort = optarg;
        break;
    }
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
                struct table_writer *writer)
{
    for (;;) {
        int option = getopt_long(argc, argv, letters, options, NULL);
        if (option == '?')
            point_to_help();
        if (option == 'h') {
            print_help(stdout);
            exit(0);
        }
        if (option < OPTION_CSV || option >= OPTION_OWN)
            return option;
        assert(writer);
        take_table_option(writer, option);
    }
}

static void choose(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i]->name) == 0)
            chosen = commands[i];
    if (!chosen)
        misused("there is no command '%s'", name);
    snprintf(invocation, sizeof invocation, "tare %s", chosen->name);
}

int main(int argc, char **argv)
{
    int status = 0;

    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts(PACKAGE_STRING);
    } else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        if (argc > 2)
            choose(argv[2]);
        print_help(stdout);
    } else {
        choose(argv[1]);
        argv[1] = invocation; /* getopt's messages start with it */
        status = chosen->run(argc - 1, argv + 1);
    }
    hide_progress();
    if (stream_finish(stdout, "standard output") != 0 && status == 0)
        status = 1;
    partitions_leave();
    return status;
}
