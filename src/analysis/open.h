/* Opens a trace for a command, alone or as one of several partitions. The reader prints nothing, so
 * its errors, notices and progress are shown here.
 *
 * Ownership: the caller closes the trace, unless opening has failed. The text of kept_log lasts
 * until the next line is logged.
 * Threads: one only, as for everything that uses partitions.h. */
#pragma once

#include "format/reader.h"

/* Every partition calls it. It logs a failure or the reader's notices, once for all, and shows on a
 * terminal how far long readings have come. */
int open_for_analysis(const char *path, struct trace **trace);

/* After keep_log, kept_log has a copy of each line that is logged, which is still printed too. The
 * page shows those lines as its notices, since its reader has not seen the terminal. */
void keep_log(void);
const char *kept_log(void);

/* Clears the line of progress. Call it before writing to the terminal; tare_log does so itself. */
void hide_progress(void);
