/* The folder of a recording: takes it for this run, removes an earlier one, and lists its files.
 * A claim is a file in it that lists the trace files of one `tare record`; see record/claim.h.
 *
 * Ownership: the caller frees the folder's `path`, also after a failure, and each list with
 * path_list_free.
 * Threads: one thread at a time. The ranks of a job all call these at once, with no lock. */
#pragma once

#include "base/array.h"
#include "format/reader.h"
#include "record/claim.h"

struct recording_folder {
    char *path; /* absolute, from malloc */
    struct claim claim;
    bool in_job; /* other ranks may record into it too */
    bool nested; /* the claim is that of a `tare record` that has started this one */
};

/* Makes sure that `wanted` holds no other run, or for NULL picks a name. Failures are logged. */
int folder_prepare(struct recording_folder *folder, const char *wanted, bool replace);

typedef ARRAY(char *) path_list;

/* Appends the trace files that are in a folder. */
void folder_list(path_list *files, const char *folder);

/* Appends those that the processes of one claim have made. Returns an error if the claim is gone,
 * or 1 if its command has launched a job. The list may then lack files, as several nodes that
 * append to the claim at once can overwrite each other's lines. */
int folder_list_claimed(path_list *files, const char *folder, const char *claim);

/* The limit of --max-size for each file, or 0. */
uint64_t folder_file_cap(void);

/* The flags that --summary and --no-mmap, or their variables, give each file. */
uint32_t folder_file_flags(void);

void path_list_free(path_list *files);

/* Whether the file's process can no longer write to it. `command` has been waited for. */
bool file_has_ended(const struct trace_header *header, pid_t command);
