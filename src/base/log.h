/* Everywhere in tare, a function that can fail returns zero or more, or a negative errno. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes "tare: ", the message and a newline to stderr in one write. Control bytes become '?', so
 * the message stays one line. Keeps errno, takes no lock and allocates nothing; in a signal handler
 * use only %s, %d and the like. */
void tare_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether descriptor 2 is what it was when tare was loaded. If not, it may be the program's data,
 * and tare_log writes nothing. */
bool tare_stderr_is_unchanged(void);

/* Sends whole lines to `print` instead, or to stderr again for NULL. */
void tare_log_redirect(void (*print)(const char *line, size_t length));

static inline void log_nowhere(const char *line, size_t length)
{
    (void)line, (void)length;
}

/* The text of an errno of either sign. Unlike strerror it is safe in a signal handler. */
const char *tare_error_text(int error);
