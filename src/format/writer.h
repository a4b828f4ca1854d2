/* Writes one file of a trace. Times are ticks.
 *
 * Ownership: the caller provides each struct, and closes streams and tallies before their file.
 * Threads: one at a time for each stream, and for a file's names. It never uses malloc, a FILE or a
 * lock, so probes can call it from signal handlers. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/descriptor.h"
#include "format/openmp.h"
#include "format/repeats.h"

/* A chunk that is being filled. */
struct tare_chunk {
    struct trace_chunk *memory;
    uint64_t offset;
};

/* The records of one thread, of a log of teams, or of a file's names. */
struct tare_stream {
    uint32_t *cursor;            /* where the next record goes */
    uint32_t *low;               /* once the cursor is here, only a few more records fit */
    uint64_t last;               /* the time of the latest record */
    struct openmp_member member; /* the latest, for steps.h */
    uint64_t followed;           /* the time of an OP_FOLLOW after that, or 0 */
    struct tare_file *file;
    struct tare_chunk chunk;
    uint32_t magic;
    uint32_t number;
    uint32_t chunk_size; /* that it last asked for */
    int32_t tid;
    bool full; /* no room was to be had, so every later event is counted as dropped */
    struct repeat repeats[REPEAT_SLOTS];
};

struct tare_file {
    struct trace_header *header; /* the owner may change it until the file is closed */
    char path[PATH_MAX];
    struct tare_stream definitions;
    uint64_t reserved, max_size; /* bytes that chunks have taken, and that they may take */
    uint32_t streams;
    int fd;
    uint64_t identity; /* see base/descriptor.h */
    bool is_reopened;
};

/* Creates FOLDER/HOST.PID.tare, or the same with a number if that exists. `header` gives what
 * describes the process and its clock; FILE_MAPPED in its flags asks for mappings, and is cleared
 * where there are none. A `max_size` of 0 is no cap. */
int tare_file_create(struct tare_file *file, const char *folder, const struct trace_header *header,
                     uint64_t max_size);

/* The same with a name that is new, and no cap. */
int tare_file_create_as(struct tare_file *file, const char *path,
                        const struct trace_header *header);

/* Opens the file of a process that has ended, to add definitions. `header` is its own. */
int tare_file_reopen(struct tare_file *file, const char *path, const struct trace_header *header,
                     uint64_t max_size);

/* One thread at a time. An id must be defined before a stream uses it. */
int tare_file_define(struct tare_file *file, struct trace_definition definition, const char *name,
                     const char *unit);
int tare_file_property(struct tare_file *file, const char *key, const char *value);
void tare_file_anchor(struct tare_file *file, struct trace_anchor anchor);
void tare_file_set_rank(struct tare_file *file, int32_t rank, int32_t ranks);
void tare_file_note_span(struct tare_file *file);
void tare_file_set_end(struct tare_file *file, uint64_t ticks);

/* Changes a control word, which another process may be changing too. */
void tare_control_switch(uint32_t *control, uint32_t off, uint32_t on);

/* The same for the file of another process, which is open for writing. */
int tare_file_switch(int fd, uint32_t off, uint32_t on);

/* Stores the header and the names of a file that is not mapped. */
int tare_file_flush(struct tare_file *file);

bool tare_file_is_deleted(const struct tare_file *file);

/* After its streams. Returns the first error that cost the file any data. */
int tare_file_close(struct tare_file *file);

/* In the child of a fork: lets go of the parent's file without writing to it. */
void tare_file_abandon(struct tare_file *file);

void tare_stream_open(struct tare_stream *stream, struct tare_file *file, int32_t tid,
                      uint64_t ticks);
void tare_stream_close(struct tare_stream *stream);

/* For a new chunk: lists the open regions, from the outermost, so that a reader can start here. */
void tare_stream_restate(struct tare_stream *stream, const uint32_t *names, size_t count);

/* Returns a run of no calls, which the caller updates in place until it writes anything but another
 * run; or NULL. There must be room. */
struct trace_run *tare_stream_start_run(struct tare_stream *stream, uint64_t ticks, uint32_t name);

/* A time before the stream's latest is raised to it. */
void tare_stream_begin(struct tare_stream *stream, uint64_t ticks, uint32_t name);
void tare_stream_end(struct tare_stream *stream, uint64_t ticks, unsigned flags);
void tare_stream_put(struct tare_stream *stream, uint64_t ticks, unsigned type, unsigned flags,
                     const void *payload, size_t size);

/* Writing moves on to a new chunk when it must; this lets the caller pick the moment. */
void tare_stream_renew(struct tare_stream *stream, size_t payload_size);

/* Of the events after the latest, `count` found no room, the last of them at `ticks`. */
void tare_stream_note_gap(struct tare_stream *stream, uint64_t count, uint64_t ticks);

/* Counts an event as dropped that neither a chunk nor a tally has. */
void tare_stream_count_lost(const struct tare_stream *stream);

/* Counts every later event as dropped. */
void tare_stream_stop(struct tare_stream *stream);

/* A thread's tallies. All zero is none. */
struct tare_tallies {
    struct tare_chunk chunks[28]; /* doubling, they hold TRACE_NAMES_MAX entries */
    uint32_t count, used;         /* chunks, and entries of the last */
};

/* A new entry that the caller updates in place until the tallies are closed, or NULL. */
struct trace_tally *tare_tallies_add(struct tare_tallies *tallies, const struct tare_stream *stream,
                                     enum tally_type type, uint32_t name, uint32_t sample);

/* The same, but it takes one that is there already. */
struct trace_tally *tare_tallies_find(struct tare_tallies *tallies,
                                      const struct tare_stream *stream, enum tally_type type,
                                      uint32_t name, uint32_t sample);
void tare_tallies_close(struct tare_tallies *tallies, struct tare_file *file);

/* For a file that is not mapped: store what is there so far. Any thread may call them. */
void tare_stream_flush(const struct tare_stream *stream);
void tare_tallies_flush(const struct tare_tallies *tallies, struct tare_file *file);
