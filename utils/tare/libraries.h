/* The command's access to libtare and libtare-counters. LD_LIBRARY_PATH may give it those of
 * another build, whose private symbols differ. So its references to those are weak, and it uses
 * none before has_libtare or has_counters has said yes. Otherwise it logs one line, and goes on
 * without that library.
 *
 * Ownership: all pointers are to static data.
 * Threads: tare's main thread only. */
#pragma once

#include "base/source.h"

bool has_libtare(void);
bool has_counters(void);

/* The sources of events that can be used, and then NULL. */
const struct tare_source *const *event_sources(void);

/* What reads the counters of --region-events, or NULL. */
const struct counter_reader *library_counter_reader(void);

/* libtare's source of timing events, or NULL. */
const struct tare_source *library_timing_source(void);

/* As tare_log_redirect, for the command's log and for that of the counters. */
void redirect_logs(void (*print)(const char *line, size_t length));
