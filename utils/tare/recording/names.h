/* Puts the names of functions and constructs into a trace whose command has ended, so that it
 * stays readable when the program is built again, and on another machine.
 *
 * Ownership: it keeps nothing.
 * Threads: one thread at a time. */
#pragma once

#include <sys/types.h>

#include "folder.h"

/* `command` is the process that has ended, however it did. */
void names_store(const struct recording_folder *folder, pid_t command);

/* The same for files of samples. */
void names_store_sampled(const path_list *files);
