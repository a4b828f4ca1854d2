/* Turns names, which may hold any bytes, into text that no terminal, parser or spreadsheet takes
 * for anything else.
 *
 * Ownership: the caller frees each result.
 * Threads: it has no state. */
#pragma once

#include <stddef.h>

/* Valid UTF-8 on one line: other bytes, and those in `reserved`, become \xNN. */
char *text_printable(const char *bytes, const char *reserved);

/* A JSON string with its quotes, safe inside an HTML script too. Only with HAVE_YAJL. */
char *text_json(const char *bytes);

/* A JSON string of what text_printable gives, so the page shows names as the text report does. */
char *text_html_json(const char *bytes);

/* A CSV field that a spreadsheet will not run as a formula. */
char *text_csv(const char *bytes);

char *text_joined(const char *const *texts, size_t count, const char *separator);
