/* The command's way into libtare and libtare-counters. LD_LIBRARY_PATH may give it those of another
 * build, so its references to their private symbols are weak, and it follows none before it has
 * asked. It then goes on without that library, after one line. */
#pragma once

#include "base/source.h"

bool has_libtare(void);
bool has_counters(void);

/* The sources of events that can be used, and then NULL. */
const struct tare_source *const *event_sources(void);

/* That of the counters that regions read, or NULL. */
const struct counter_reader *library_counter_reader(void);

/* libtare's, or NULL. */
const struct tare_source *library_timing_source(void);

/* As tare_log_redirect, for the command's log and for that of the counters. */
void redirect_logs(void (*print)(const char *line, size_t length));
