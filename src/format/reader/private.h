/* The reader's own state, and the functions that its files call in each other. Those that can fail
 * return a negative errno, and have kept the cause for trace_error.
 *
 * Ownership: the reader owns its files, streams and texts, and trace_close frees them.
 * Threads: one at a time for each reader. */
#pragma once

#include <math.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/hot.h"
#include "base/map.h"
#include "base/names.h"
#include "format/reader.h"
#include "symbols/name.h"

enum {
    READER_DESCRIPTORS = 32
};

/* Times lie within this of their file's first anchor, so that no sum of two overflows. */
#define READER_TIME_MAX 0x1p60

struct read_progress {
    uint64_t done, total; /* bytes of chunks; `done` passes `total` on a second reading */
    void (*show)(double passes);
};

struct reader {
    struct trace trace; /* first, so that a trace is its reader */
    char *path;
    bool following;                   /* it was opened by trace_follow */
    ARRAY(struct trace_file *) files; /* also those that have no whole header, and so no process */
    struct tare_names paths, names, texts;
    struct trace_file *open_files[READER_DESCRIPTORS];
    unsigned opens; /* so far; the next takes the place of the oldest of `open_files` */
    struct read_progress progress;
    struct unpacker *unpacker;

    ARRAY(struct symbols) symbols;
    struct tare_map binaries;   /* path and stamp -> index of `symbols`, plus 1 */
    struct tare_map looked_up;  /* text and unit -> index of the trace's names, plus 1 */
    const char *changed_binary; /* the first in which no name could be looked up */
};

struct byte_range {
    uint64_t start, end;
};

/* A place between two records of a stream. All zero is its start. */
struct stream_position {
    size_t chunks; /* entered so far */
    uint64_t offset, ticks;
};

/* Where a chunk lies: its start in units of TRACE_BLOCK, and its bytes. */
struct chunk_place {
    uint32_t block, size;
};

struct trace_stream {
    ARRAY(struct chunk_place) chunks, tally_chunks;
    struct stream_position end; /* of the records that are known to be whole */
    uint64_t first_ticks, dropped_until;
    uint64_t last_ticks; /* of its runs and tallies, which may be later than any record */
    ARRAY(struct trace_tally) tallies;
    struct trace_file *file;
    const char *name;
    bool exited;
};

struct trace_file {
    struct reader *reader;
    const char *path;
    int fd;
    bool has_process;
    uint32_t process;
    bool is_packed, has_callers, has_ops;
    uint32_t ends_below;                 /* the words from WORD_END up to this one are ends */
    uint64_t stored_size, unpacked_size; /* of what `fd` reads */
    uint64_t size;                       /* unpacked, when its header was last read */
    uint64_t scanned;                    /* up to here it has been searched for chunks */
    uint64_t counted_size;               /* in the trace's `bytes` */
    ARRAY(struct byte_range) holes;      /* where a running program may yet put chunks */
    struct trace_stream definitions;
    ARRAY(struct trace_name) unnamed; /* by id: those with NAME_CODE, while definitions are read */
    const uint32_t *names;            /* the process's, so that a cursor finds them at once */
    size_t name_count;
    struct tare_map threads;   /* stream number -> index of the trace's threads */
    struct tare_map team_logs; /* stream number -> struct trace_stream * */
    uint32_t lost_name;        /* stands for ids whose definition is missing, or TRACE_NO_NAME */
    uint64_t first_ticks;
    int64_t first_time;
    double ns_per_tick;
};

static inline struct reader *reader_of(struct trace *trace)
{
    return (struct reader *)trace;
}

static inline struct trace_process *process_of(const struct trace_file *file)
{
    return &file->reader->trace.processes.items[file->process];
}

static inline int64_t file_time(const struct trace_file *file, uint64_t ticks)
{
    double ns = (double)(int64_t)(ticks - file->first_ticks) * file->ns_per_tick;

    if (RARELY(fabs(ns) > READER_TIME_MAX))
        ns = copysign(READER_TIME_MAX, ns);
    return file->first_time + (int64_t)ns;
}

static inline uint32_t file_name(const struct trace_file *file, uint32_t id)
{
    uint32_t name = id < file->name_count ? file->names[id] : TRACE_NO_NAME;

    return name != TRACE_NO_NAME ? name : file->lost_name;
}

/* io.c. Only a few files are open at a time, so `fd` is good until another file is read. */
int file_status(struct trace_file *file, struct stat *status);
ssize_t file_read(struct trace_file *file, void *buffer, size_t size, uint64_t offset);

/* The bytes on the disk, through a descriptor that is open. */
ssize_t file_read_stored(struct trace_file *file, void *buffer, size_t size, uint64_t offset);

/* unpack.c. A file may have been packed since it was last open. */
int file_find_packing(struct trace_file *file);
ssize_t file_read_packed(struct trace_file *file, void *buffer, size_t size, uint64_t offset);
void reader_close_unpacker(struct reader *reader);

/* error.c. Each keeps the text for trace_error, and returns the error. */
int reader_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
int cannot_read(const char *path, int error);
int file_corrupt(const struct trace_file *file, uint64_t offset, const char *cause);
int reader_out_of_memory(struct reader *reader);

/* trace.c. A new reader has no files. Of all that the folder has, it may read one part. */
struct reader *reader_new(const char *path);
struct trace_file *reader_add_file(struct reader *reader, const char *path);
int reader_read_files(struct reader *reader, uint32_t part, uint32_t parts);

/* Once all files are known. */
int reader_finish(struct reader *reader, uint32_t partition, uint32_t partitions);

/* header.c: gives the file its process. */
int file_adopt_header(struct trace_file *file, const struct trace_header *header);

/* chunks.c. NULL when memory runs out. */
struct trace_thread *file_add_thread(struct trace_file *file);
struct trace_stream *file_team_log(struct trace_file *file, uint32_t number);

/* Each brings what is known of a file up to date, in this order. */
int file_read_header(struct trace_file *file);
int file_find_chunks(struct trace_file *file);
int thread_skim(struct trace_thread *thread);
int file_skim_team_logs(struct trace_file *file);
int file_read_definitions(struct trace_file *file);
int thread_read_tallies(struct trace_thread *thread);

/* timeline.c: gives every process and thread its times, and sorts them. */
int reader_lay_timeline(struct reader *reader);

/* tallies.c: turns the stored tallies into the threads' sums, once the threads have their times. */
int reader_settle_tallies(struct reader *reader);

/* chunks.c: how many of the stream's chunks start before `ticks`. */
ssize_t stream_chunks_until(const struct trace_stream *stream, uint64_t ticks);

/* jobs.c and partitions.c, once the processes are sorted. */
int reader_find_jobs(struct reader *reader);
void reader_find_partitions(struct reader *reader, uint32_t own, uint32_t count);

/* code.c */
int file_look_up_names(struct trace_file *file);
void reader_close_symbols(struct reader *reader);

/* contents.c. Returns its index of the trace's names. */
int reader_add_name(struct reader *reader, struct trace_name name);

/* labels.c */
int reader_label(struct reader *reader);

/* contents.c. A copy that lives as long as the trace, or NULL. */
const char *reader_keep_text(struct reader *reader, const char *text);
