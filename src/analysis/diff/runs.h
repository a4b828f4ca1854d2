/* Finds the traces that one argument of `tare diff` stands for. */
#pragma once

#include "base/array.h"

typedef ARRAY(char *) run_paths;

/* A trace and the later runs inside it, or else all that for each folder inside `path`. If there is
 * none, it gives `path` itself, of which the reader can tell what is wrong. Each is from malloc. */
run_paths runs_find(const char *path);
