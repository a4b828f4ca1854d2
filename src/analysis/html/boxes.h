/* Each thread's calls, as the boxes that the page's timeline draws, in bounded memory. Where
 * they are too many, short neighbours are merged into one box, which keeps their number and
 * their time by kind.
 *
 * Ownership: it copies each box, and thread_boxes_free releases all.
 * Threads: one thread at a time. */
#pragma once

#include <stdio.h>

#include "analysis/memory.h"

/* As KINDS in script/kinds.js. */
enum box_kind {
    BOX_OUTSIDE, /* time outside any region */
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
struct thread_boxes {
    size_t limit;  /* of `weight` */
    size_t weight; /* a measure of their size: a single call counts 1, and a merged box more */
    ARRAY(box_list) by_thread;
    int64_t resolution; /* what lies within less time than this is merged */
};

/* `calls` is more than 1 for a run of polls. */
void thread_boxes_add(struct thread_boxes *all, uint32_t thread, struct box box, uint64_t calls);

/* Merges until they weigh less. False if they cannot. */
bool thread_boxes_reduce(struct thread_boxes *all);

void thread_boxes_write(const struct thread_boxes *all, FILE *out);
void thread_boxes_free(struct thread_boxes *all);
