/* The compressed form of a file whose process has ended. It has the same bytes as before, in pieces
 * that can be unpacked one by one.
 *
 * It starts with its header again, with FEATURE_PACKED, and the size that it had. Then come the
 * offset of each piece and that of the end, and the pieces. Each is a zstd frame of PIECE_SIZE
 * bytes, filled up with zeros: byte 0 of all its words, then byte 1, and so on, since those are
 * alike and compress better together.
 *
 * Ownership: packing frees what it allocates, and joins the threads that it starts.
 * Threads: any; a second attempt at a file that is being packed fails with -EEXIST. */
#pragma once

#include <stddef.h>

#include "format/format.h"

#define PACKING_SUFFIX ".packing" /* after the name of a file, while it is being packed */

enum {
    PIECE_SIZE = 32 << 10,
    PIECE_WORDS = PIECE_SIZE / 4,
    PACKED_PIECE_MAX = PIECE_SIZE + 1024,
};

struct packed_header {
    struct trace_header header;
    uint64_t size;
};

static inline uint64_t pieces_in(uint64_t size)
{
    return (size + PIECE_SIZE - 1) / PIECE_SIZE;
}

/* Where the offset of a piece is stored. */
static inline uint64_t piece_entry(uint64_t piece)
{
    return sizeof(struct packed_header) + piece * sizeof(uint64_t);
}

/* Replaces the file of a process that has ended by its packed form, in one step. If that fails, or
 * tare was built without libzstd, or a blocked SIGINT or SIGTERM is pending, the file stays as it
 * is. */
int trace_pack(const char *path);

/* The same for a file that the caller has just written, whatever its header says of its age. */
int trace_pack_new(const char *path);
