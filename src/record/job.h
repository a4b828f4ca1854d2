/* Finds of which parallel job this process is a part, from the launcher's variables and from its
 * ancestors. It asks no MPI.
 *
 * Ownership: it allocates nothing.
 * Threads: one at a time, since it shares the buffer of proc.h. Any may call tare_is_first_rank. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* An odd number that spreads the bits of one part of an id before the next is added. */
#define ID_MIX_FACTOR UINT64_C(0x9e3779b97f4a7c15)

struct tare_job {
    uint64_t id;   /* equal on all ranks of one launch; 0 outside a job */
    uint64_t rank; /* differs between them; 0 if they cannot be told apart */
};

/* From TARE_RUN, or else from the launcher. */
struct tare_job tare_job(void);

/* The launcher's name for this process's MPI_COMM_WORLD, whatever TARE_RUN says, or 0. It is equal
 * on all ranks, or their messages would not be paired. */
uint64_t tare_launch_id(void);

/* False for the other ranks of a job, which need not repeat a notice. */
bool tare_is_first_rank(void);

/* An id for a tree of processes that no launcher names: that of its root, the oldest ancestor that
 * was started with this process's TARE_TRACE. */
uint64_t job_tree_id(void);
