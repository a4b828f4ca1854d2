/* Appends chunks to a trace's file, for the writer. A chunk is a shared mapping of the file where
 * that works. Otherwise it is private memory, and reaches the file only when it is stored.
 *
 * Ownership: a chunk's memory is the caller's until chunk_release, and so is the header's.
 * Threads: several may append to one file at once. All of it is safe in a signal handler. */
#pragma once

#include "format/writer.h"

/* Appends a chunk with this header, of at least `header.size` bytes. */
int chunk_append(struct tare_chunk *chunk, struct tare_file *file, struct trace_chunk header);

/* Keeps the first error that cost the file data, and returns `error`. */
int chunk_note_failure(struct tare_file *file, int error);

/* Both accept a chunk that was never appended. */
void chunk_store(const struct tare_chunk *chunk, struct tare_file *file);
void chunk_release(struct tare_chunk *chunk, struct tare_file *file);

/* Gives a new file its header, in its first block. */
int chunk_create_header(struct tare_file *file, const struct trace_header *header);

/* For a file that has a header already: makes a copy in memory that is never stored. */
int chunk_copy_header(struct tare_file *file, const struct trace_header *header);

int chunk_store_header(struct tare_file *file);
void chunk_release_header(struct tare_file *file);
