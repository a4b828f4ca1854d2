#include "analysis/memory.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"

void out_of_memory(void)
{
    tare_log("out of memory");
    exit(1);
}

char *text_of(const char *format, ...)
{
    va_list arguments;
    char *text;

    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}
