/* Says what is missing from a recording whose command has ended, and why. */
#pragma once

#include "folder.h"

/* Before the command starts. Returns a descriptor for outcome_log, which may be -1. */
int outcome_listen(const struct folder *folder);

/* `left_out` says that options keep some regions from being recorded. Returns whether the folder
 * is in order, and only has no file because there was nothing to record. */
bool outcome_log(const struct folder *folder, int listener, char *const *command, bool left_out,
                 uint64_t samples);
