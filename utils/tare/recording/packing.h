#pragma once

#include "folder.h"

/* Once the command has ended, so that packing takes nothing from it. A file that cannot be packed
 * is as good as before. */
void pack_files(const struct folder *folder, pid_t command);
