/* Finds the separate file that holds what was stripped from a binary, by build id or by debug
 * link.
 *
 * Ownership: the caller unmaps `debug`.
 * Threads: any thread may call it. It calls no malloc and takes no lock. */
#pragma once

#include <limits.h>

#include "symbols/elf_file.h"

/* False if `own` has its debugging information itself, or no file of the same build is found. */
bool debug_file_map(struct elf_file *debug, char debug_path[PATH_MAX], const struct elf_file *own,
                    const char *own_path);
