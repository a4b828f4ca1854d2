/* What libtare-counters has as a library of its own. It does not link libtare, so that a program's
 * counters do not depend on which libtare is loaded. */
#pragma once

#include <stddef.h>

/* Its tare_build. */
const char *tare_counters_build(void);

/* As tare_log_redirect, for this library's copy of the log. */
void tare_counters_redirect_log(void (*print)(const char *line, size_t length));
