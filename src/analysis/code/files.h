/* Finds the files in a trace's folder that have samples of program counters, and the traced process
 * that each belongs to.
 *
 * Ownership: code_files_free releases the list and its paths.
 * Threads: one only, that of the trace. */
#pragma once

#include "analysis/pass.h"

#define NO_PROCESS UINT32_MAX

struct code_file {
    char *path;
    uint32_t process; /* NO_PROCESS if it has recorded no events */
};

typedef ARRAY(struct code_file) code_files;

/* Those of this partition. Each file is in one. */
code_files code_files_find(const struct trace *trace);
void code_files_free(code_files *files);
