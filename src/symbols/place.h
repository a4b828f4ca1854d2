/* Turns a sampled address into its function, the functions inlined there, its file and its line:
 * the text of a NAME_PLACE in format/code.h. Only the reader of traces uses it.
 *
 * Ownership: it writes into the caller's buffer.
 * Threads: any thread may call it. */
#pragma once

#include "symbols/name.h"

/* From "solver+0x1a2b" it makes "main\trelax > Grid::at\tgrid.cc\t41". A function with no symbol is
 * named by where it starts, as in "solver+0x1a00". With no binary, the text stays as it is. */
void name_sampled_address(char name[TRACE_TEXT_MAX + 1], const char *unnamed, uint64_t address,
                          const struct symbols *symbols);
