/* Who is writing a file, and of which run it is a part. */
#pragma once

#include "format/writer.h"

/* Equal in all processes of one `tare record`, one parallel job, or one tree of processes that was
 * started with TARE_TRACE. 0 when there is no job and `job_only` is set. */
uint64_t tare_run_id(bool job_only);

/* The launcher's name for this process's MPI_COMM_WORLD, whatever TARE_RUN says, or 0. It is equal
 * on all ranks, or their messages would not be paired. */
uint64_t tare_launch_id(void);

/* False for the other ranks of a job, which need not repeat a notice. */
bool tare_is_first_rank(void);

void tare_make_folders(const char *folder);

/* Creates this process's file in `folder`, and the folder if need be. The clock has been started.
 */
int tare_identified_file(struct tare_file *file, const char *folder, uint32_t flags,
                         uint64_t max_size);

/* Makes the file's line from ticks to ns reach the present. */
void tare_anchor_now(struct tare_file *file);

/* Marks the file as one whose process came to its end. */
void tare_mark_ended(struct tare_file *file);
