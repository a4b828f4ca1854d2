#include "base/log.h"

#include <errno.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/signals.h"

static void (*_Atomic redirected)(const char *line, size_t length);

void tare_log_redirect(void (*print)(const char *line, size_t length))
{
    redirected = print;
}

void tare_log(const char *format, ...)
{
    int saved_errno = errno;
    char line[1024] = "tare: ";
    size_t length = strlen(line);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length - 1, format, arguments);
    va_end(arguments);
    for (; line[length]; length++)
        if ((unsigned char)line[length] < ' ' || line[length] == 0x7f)
            line[length] = '?';
    line[length++] = '\n';

    void (*print)(const char *, size_t) = redirected;
    if (print)
        print(line, length);
    else
        tare_write_quietly(STDERR_FILENO, line, length);
    errno = saved_errno;
}

const char *tare_error_text(int error)
{
    const char *text = strerrordesc_np(abs(error));

    return text ? text : "Unknown error";
}
