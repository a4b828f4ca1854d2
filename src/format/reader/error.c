/* Keeps the text of each thread's latest failure, for trace_error. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/log.h"
#include "format/reader/private.h"

static _Thread_local char latest[1024];

const char *trace_error(void)
{
    return latest;
}

int reader_fail(int error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(latest, sizeof latest, format, arguments);
    va_end(arguments);
    return error;
}

int cannot_read(const char *path, int error)
{
    return reader_fail(error, "cannot read %s: %s", path, tare_error_text(error));
}

int file_corrupt(const struct trace_file *file, uint64_t offset, const char *cause)
{
    return reader_fail(-EBADMSG, "%s is corrupt at byte %" PRIu64 ": %s", file->path, offset,
                       cause);
}

int reader_out_of_memory(struct reader *reader)
{
    return cannot_read(reader->path, -ENOMEM);
}
