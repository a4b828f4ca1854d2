/* How a trace stores names of code. Those of functions and of OpenMP constructs are looked up after
 * the run. Until then such a name has the flag NAME_CODE and ends with an address, as in "omp:loop
 * solver+0x1a2b". The `unit` of its definition says where to look:
 *
 *   STAMP CALLER ADDRESS[,ADDRESS...] PATH
 *
 * with numbers in hexadecimal. A later definition of the same id replaces it.
 *
 * A sampled address has NAME_PLACE too, and keeps that flag. Its text becomes the four fields of
 * struct code_place, separated by tabs, of which those that are not known are empty.
 *
 * Ownership: it allocates nothing. Results point into the text that was parsed or split.
 * Threads: any. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "format/format.h"

enum {
    CODE_DEPTH_MAX = 6
};

struct code {
    const char *path;
    uint64_t stamp; /* see symbols/binary.h */

    /* As the binary has them: the place, then those of the parallel regions around it. */
    uint64_t addresses[CODE_DEPTH_MAX];
    size_t depth;
    uint64_t caller; /* where the place is a body, the call that starts it; or 0 */
};

void code_format(char unit[TRACE_TEXT_MAX + 1], const struct code *code);

/* The path points into `unit`. */
bool tare_code_parse(struct code *code, const char *unit);

#define INLINED_JOINT " > "

/* What is not known is NULL or 0. */
struct code_place {
    const char *function; /* the symbol that holds the address */
    const char *inlined;  /* into that, outermost first, as in "relax > Grid::at" */
    const char *file;
    int line;
};

/* Splits the text of a NAME_PLACE in place. A text without tabs is just a function. */
struct code_place code_place_split(char *text);

/* The name of an MPI call's caller is "MPI_Send FUNCTION FILE:LINE". The function may be missing,
 * and an address may stand for file and line. If that last part has a space, a tab precedes it. */
struct code_caller {
    const char *function, *file, *address;
    int line;
};

/* Splits such a name in place. What is not known is NULL or 0. */
struct code_caller code_caller_split(char *text);
