/* What libtare-counters needs as a library of its own. It does not link libtare, so that a
 * program's counters do not depend on which libtare is loaded.
 *
 * Ownership: it allocates nothing.
 * Threads: any thread may call it. A redirection holds for all threads. */
#pragma once

#include <stddef.h>

/* The hash of its source; see base/build.h. */
const char *tare_counters_build(void);

/* As tare_log_redirect, for this library's copy of the log. */
void tare_counters_redirect_log(void (*print)(const char *line, size_t length));
