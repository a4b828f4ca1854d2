/* Opens a trace for a command, with all that the reader leaves to its caller. */
#pragma once

#include "format/reader.h"

/* Every partition calls it. It logs a failure or the reader's notices, once for all, and shows on a
 * terminal how far long readings have come. */
int open_for_analysis(const char *path, struct trace **trace);

/* From now on, kept_log has a copy of each line that is logged. */
void keep_log(void);
const char *kept_log(void);

/* Before anything else is written to the terminal. tare_log does it by itself. */
void hide_progress(void);
