/* Says what is missing from a recording whose command has ended, and why.
 *
 * Ownership: the caller closes the descriptor of missing_listen.
 * Threads: one thread at a time. */
#pragma once

#include "folder.h"

/* Before the command starts: opens the socket to which processes report that they cannot write
 * their files. Returns a descriptor for missing_log, which may be -1. */
int missing_listen(const struct recording_folder *folder);

/* `left_out` says that options keep some regions from being recorded. Returns whether the folder
 * is in order, and only has no file because there was nothing to record. */
bool missing_log(const struct recording_folder *folder, int listener, char *const *command,
                 bool left_out, uint64_t samples);
