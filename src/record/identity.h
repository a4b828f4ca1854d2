/* Creates a process's trace file, with a header that says who writes it, on which clock, and of
 * which run it is a part.
 *
 * Ownership: the caller owns the `struct tare_file`. The process's folder and claim are static
 * here, and the child of a fork keeps them.
 * Threads: one at a time; in libtare, under the process lock. It calls no malloc. */
#pragma once

#include "format/writer.h"
#include "record/job.h"

/* Makes the folder and those above it. The error is that of the one that could not be made. */
int tare_make_folders(const char *folder);

/* Creates this process's file in `folder`, and the folder if need be. Where that holds another run,
 * the file goes to a folder inside it. The clock has been started. */
int tare_create_process_file(struct tare_file *file, const char *folder, uint32_t flags,
                             uint64_t max_size);

/* Equal for processes whose clocks agree: those of one boot of one node, in one time namespace. */
uint64_t tare_clock_domain(const char *host);

/* Stores the present in both ticks and ns. Readers convert ticks along the line from the first such
 * anchor to the latest. */
void tare_anchor_now(struct tare_file *file);

/* Marks the file as one whose process came to its end. */
void tare_mark_ended(struct tare_file *file);
