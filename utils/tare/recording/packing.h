/* Compresses the files of a recording; see format/packed.h.
 *
 * Ownership: it keeps nothing.
 * Threads: one thread at a time. */
#pragma once

#include "folder.h"

/* Call it once the command has ended, so that packing takes no time from it. A file that cannot be
 * packed stays as it is. */
void pack_files(const struct recording_folder *folder, pid_t command);
