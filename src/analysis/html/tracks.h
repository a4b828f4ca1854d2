/* Each thread's calls, in bounded memory. Where they are too many, short neighbours become one box
 * that keeps their number and their time by kind. */
#pragma once

#include <stdio.h>

#include "analysis/memory.h"

/* As KINDS in script/kinds.js. */
enum box_kind {
    BOX_OUTSIDE, /* any region */
    BOX_REGION,
    BOX_OPENMP_WORK,
    BOX_OPENMP_RUNTIME,
    BOX_MPI,
    BOX_WAITING,
    BOX_IDLE,
    BOX_KINDS
};

struct merged_calls {
    uint64_t calls;
    bool has_other_names; /* than the box's */
    int64_t longest;      /* of the outermost, which gives the box its name */
    double ns[BOX_KINDS]; /* by the innermost call; the rest of the box lies between calls */
};

struct box {
    int64_t begin, end;
    uint32_t name;
    unsigned depth : 27, kind : 4, is_unfinished : 1;
    struct merged_calls *merged; /* NULL for a single call */
};

/* In the order of their ends, so a box follows those within it. */
typedef ARRAY(struct box) box_list;

/* The caller sets `limit`, and the rest to zero. */
struct tracks {
    size_t limit, weight; /* a single call weighs 1, and a merged box more */
    ARRAY(box_list) by_thread;
    int64_t resolution; /* what lies within less time than this is merged */
};

/* `calls` is more than 1 for a run of polls. */
void tracks_add(struct tracks *tracks, uint32_t thread, struct box box, uint64_t calls);

/* Merges until they weigh less. False if they cannot. */
bool tracks_reduce(struct tracks *tracks);

void tracks_write(const struct tracks *tracks, FILE *out);
void tracks_free(struct tracks *tracks);
