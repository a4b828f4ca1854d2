/* Writes one process's samples of code, as format/code_file.h describes.
 *
 * Ownership: sample_file_close frees the file. Its path stays in the output's `paths`, for the
 * owner of that to free.
 * Threads: one thread at a time. */
#pragma once

#include "../recording/folder.h"
#include "mappings.h"

/* What all files of a recording have in common, and what has become of them. */
struct sample_output {
    const struct recording_folder *folder;
    const char *source; /* CODE_FROM_*, or NULL if nothing is sampled */
    uint64_t period_ns;
    bool is_summary;

    path_list paths;
    uint64_t samples;
    uint64_t lost; /* by the source; the next file that is written to counts them */
    int error;     /* the first */
};

struct sample_file;

/* NULL if it cannot be made. `began` is on CLOCK_MONOTONIC_RAW. */
struct sample_file *sample_file_open(struct sample_output *output, pid_t pid, const char *program,
                                     uint64_t began);
void sample_file_set_command(struct sample_file *file, const char *command);
void sample_file_add(struct sample_file *file, const struct task_event *sample,
                     struct mapped_place place);
void sample_file_end_thread(struct sample_file *file, pid_t tid);

/* An `ended` of 0 says that it was killed. */
void sample_file_close(struct sample_file *file, uint64_t ended);
