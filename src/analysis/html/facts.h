/* Writes the page's data, except for the bulk of its timeline, as the JSON that script/trace.js
 * describes.
 *
 * Ownership: it keeps nothing.
 * Threads: one thread at a time. */
#pragma once

#include "analysis/html/timeline.h"

/* The answers of the default report, and all tables. It logs what the text report logs. */
void write_tables(const struct report *report, FILE *out);

/* Names, processes and threads. `log` has the lines that were logged so far. */
void write_facts(const struct report *report, const struct timeline *timeline, const char *log,
                 FILE *out);
