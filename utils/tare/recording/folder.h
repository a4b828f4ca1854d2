/* The folder of a recording. The ranks of a job each call these at once, with no lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Makes sure that `wanted` holds no other run, or for NULL picks a name. Returns the absolute path
 * from malloc, or NULL after logging why. */
char *folder_prepare(const char *wanted, uint64_t run, bool replace);

/* True for one process of each node. */
bool folder_claim_node(const char *folder, uint64_t run);

int folder_count_files(const char *folder);
