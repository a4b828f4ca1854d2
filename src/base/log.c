#include "base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/printable.h"
#include "base/signals.h"
#include "base/spare_stack.h"

static void (*_Atomic redirected)(const char *line, size_t length);
static uint64_t first_stderr;
static bool stderr_is_noted;

void tare_log_redirect(void (*print)(const char *line, size_t length))
{
    redirected = print;
}

__attribute__((constructor(101))) static void note_stderr(void)
{
    if (!stderr_is_noted)
        first_stderr = descriptor_identity(STDERR_FILENO);
    stderr_is_noted = true;
}

bool tare_stderr_is_unchanged(void)
{
    note_stderr();
    return descriptor_is(STDERR_FILENO, first_stderr);
}

struct log_message {
    const char *format;
    va_list arguments;
};

static void print_message(void *argument)
{
    struct log_message *message = argument;
    char line[1024] = "tare: ";
    size_t length = strlen(line);

    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): tare_log has started it */
    vsnprintf(line + length, sizeof line - length - 1, message->format, message->arguments);
    tare_make_printable(line);
    length = strlen(line);
    line[length++] = '\n';

    void (*print)(const char *, size_t) = redirected;
    if (print)
        print(line, length);
    else if (tare_stderr_is_unchanged())
        tare_write_quietly(STDERR_FILENO, line, length);
}

void tare_log(const char *format, ...)
{
    struct log_message message = {.format = format};

    va_start(message.arguments, format);
    tare_on_spare_stack(print_message, &message);
    va_end(message.arguments);
}

const char *tare_error_text(int error)
{
    const char *text = strerrordesc_np(abs(error));

    return text ? text : "Unknown error";
}
