/* The executable memory of a sampled process, and the binaries behind it. It turns the address
 * of a sample into one within a binary.
 *
 * Ownership: the caller frees the items of a list. The mapped files belong to this module, for
 * all lists together, until mappings_forget_files.
 * Threads: one thread at a time. */
#pragma once

#include <link.h>

#include "analysis/memory.h"
#include "event.h"

/* A file, or memory such as "[vdso]". It lives until mappings_forget_files. */
struct mapped_file {
    char *path;
    uint64_t stamp; /* see symbols/binary.h; 0 if it is no file */

    /* Copied at its first sample: a mapping of it would raise SIGBUS if the command cut the file.
     * There are none if it cannot be read. */
    ARRAY(ElfW(Phdr)) segments;
    bool is_tried; /* `segments` has been read, or could not be */
};

struct mapping {
    uint64_t start, end, offset;
    struct mapped_file *file;
};

/* The latest comes last, and hides what it overlaps. All zero is none. */
typedef ARRAY(struct mapping) mappings;

void mappings_add(mappings *list, const struct task_event *mapped);
mappings mappings_copy(const mappings *list);

/* Adds those that /proc shows now. */
void mappings_read(mappings *list, pid_t pid);

struct mapped_place {
    const struct mapped_file *file; /* NULL if no mapping holds the address */
    uint64_t address;               /* as its ELF file has it, or 0 */
};

struct mapped_place mappings_find(const mappings *list, uint64_t address);

void mappings_forget_files(void);
