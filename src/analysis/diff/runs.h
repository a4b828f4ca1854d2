/* Finds the traces that one argument of `tare diff` stands for: one run, or its repeats.
 *
 * Ownership: the caller frees each path, and the list's items.
 * Threads: one at a time. */
#pragma once

#include "base/array.h"

typedef ARRAY(char *) run_paths;

/* If `path` holds a trace, that and the later runs inside it. If not, the same for each folder in
 * `path`. If it finds no trace, it gives `path` itself, so that the reader can say what is wrong.
 */
run_paths runs_find(const char *path);
