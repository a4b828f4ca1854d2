/* Who is writing a file, and of which run it is a part. */
#pragma once

#include "format/writer.h"
#include "record/job.h"

/* Makes the folder and those above it. The error is that of the one that could not be made. */
int tare_make_folders(const char *folder);

/* Creates this process's file in `folder`, and the folder if need be. Where that holds another run,
 * the file goes to a folder inside it. The clock has been started. */
int tare_identified_file(struct tare_file *file, const char *folder, uint32_t flags,
                         uint64_t max_size);

/* For the header of a file that is written on this node. */
uint64_t tare_clock_domain(const char *host);

/* Makes the file's line from ticks to ns reach the present. */
void tare_anchor_now(struct tare_file *file);

/* Marks the file as one whose process came to its end. */
void tare_mark_ended(struct tare_file *file);
