/* Writes a process's file again, with the moved times of its events. All the new files share one
 * clock, whose ticks are ns.
 *
 * Ownership: it closes the file before it returns. After a failure, the caller removes the
 * folder.
 * Threads: one at a time. */
#pragma once

#include "analysis/compensate/move.h"

/* The file has the name that it had, and no records of tare's own costs. A failure is logged. */
int rewrite_process(const struct moved_trace *moved, uint32_t process, const char *folder);
