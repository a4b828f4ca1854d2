#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/log.h"
#include "command.h"

#pragma weak list_command
#pragma weak stat_command
#pragma weak record_command
#pragma weak report_command
#pragma weak export_command
#pragma weak top_command
#pragma weak ctl_command
#pragma weak calibrate_command
#pragma weak compensate_command

static const struct command *const commands[] = {
    &list_command, &stat_command, &record_command,    &report_command,     &export_command,
    &top_command,  &ctl_command,  &calibrate_command, &compensate_command,
};

int command_help(const struct command *command)
{
    printf("%s\nThe manual page tare-%s(1) has the details.\n", command->help, command->name);
    return 0;
}

int command_bad_option(const struct command *command)
{
    fprintf(stderr, "Try 'tare %s --help'.\n", command->name);
    return EXIT_USAGE;
}

int command_misused(const struct command *command, const char *format, ...)
{
    char message[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tare_log("%s", message);
    return command_bad_option(command);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 1 && i < COUNT_OF(commands); i++)
        if (commands[i] && strcmp(argv[1], commands[i]->name) == 0)
            return commands[i]->run(argc - 1, argv + 1);
    return EXIT_USAGE;
}
