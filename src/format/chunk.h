/* The writer's pieces of a file. Each is mapped or, failing that, kept in memory until stored. */
#pragma once

#include "format/writer.h"

/* Appends a chunk with this header, of at least `header.size` bytes. */
int chunk_append(struct tare_chunk *chunk, struct tare_file *file, struct trace_chunk header);

/* Keeps the first error that cost the file data, and returns `error`. */
int chunk_note_failure(struct tare_file *file, int error);

/* Both accept a chunk that was never appended. */
void chunk_store(const struct tare_chunk *chunk, struct tare_file *file);
void chunk_release(struct tare_chunk *chunk, struct tare_file *file);

/* Claims the file's first block. */
int chunk_create_header(struct tare_file *file, const struct trace_header *header);

/* For a file that has one: a copy that is never stored. */
int chunk_copy_header(struct tare_file *file, const struct trace_header *header);

int chunk_store_header(struct tare_file *file);
void chunk_release_header(struct tare_file *file);
