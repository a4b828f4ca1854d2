/* Messages for the user. Everywhere in tare, a function that can fail returns zero or more, or a
 * negative errno; tare_error_text gives its words.
 *
 * Ownership: it calls no malloc. Each library that links this has its own redirection.
 * Threads: any, with no lock. A signal handler may use only %s, %d and the like. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Writes "tare: ", the message and a newline to stderr in one write. Control bytes become '?', so
 * the message stays one line. Keeps errno. */
void tare_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether descriptor 2 is what it was when tare was loaded. If not, it may be the program's data,
 * and tare_log writes nothing. */
bool tare_stderr_is_unchanged(void);

/* Sends whole lines to `print` instead, or to stderr again for NULL. */
void tare_log_redirect(void (*print)(const char *line, size_t length));

/* For tare_log_redirect: drops every line. */
static inline void log_nowhere(const char *line, size_t length)
{
    (void)line;
    (void)length;
}

/* The text of an errno of either sign. Unlike strerror it is safe in a signal handler. */
const char *tare_error_text(int error);
