/* Turns the address of a function, an OpenMP construct or an MPI call into the name that users
 * see.
 *
 * Ownership: it writes into the caller's buffers. The texts of frames last as long as `lines`.
 * Threads: any thread may call it. Without `lines` it calls no malloc and takes no lock. */
#pragma once

#include "format/code.h"
#include "symbols/binary.h"
#include "symbols/lines.h"

/* What is known of one binary. Any part may be NULL. */
struct symbols {
    struct binary *binary;
    struct lines *lines;
    const struct line_reader *line_reader;
};

/* From "solver+0x1a2b" it makes "relax(Grid&)", and from "omp:loop solver+0x1a2b" it makes
 * "omp:loop relax(Grid&) grid.cc:41". The address stays where nothing better is known. */
void tare_name_code(char name[TRACE_TEXT_MAX + 1], const char *unnamed, enum trace_kind kind,
                    const struct code *code, const struct symbols *symbols);

/* Returns the innermost frame that is not from a system header, or else the outermost. It is all
 * zero if nothing is known. */
const struct source_frame *symbols_find_frames(const struct symbols *symbols, uint64_t address,
                                               bool is_entry, struct source_frames *frames);

/* Older clangs name the body of a construct ".omp_outlined.", and not after its function. */
static inline bool is_anonymous_body(const char *symbol)
{
    return symbol[0] == '.';
}

/* The function in whose text such a body stands. False if that is not known. */
bool symbols_find_owner(const struct symbols *symbols, uint64_t address,
                        char name[TRACE_TEXT_MAX + 1]);
