/* Sums what the threads of each process have used their time for. profile.c gives it each thread's
 * sums by name. A region's self time belongs to the use of its name, and time in no region is
 * computation.
 *
 * Ownership: uses_open fills the caller's struct, and uses_free releases what is in it.
 * Threads: any, but one at a time for each struct. */
#pragma once

#include "analysis/pass.h"
#include "analysis/sums.h"

enum time_use {
    USE_COMPUTATION,
    USE_CONSTRUCT, /* computation too, in OpenMP's loops, tasks and the like */
    USE_MEMBER,    /* and in its implicit tasks */
    USE_FORK,
    USE_WORKER, /* a worker's life and idling */
    USE_OPENMP_WAIT,
    USE_THREAD_WAIT,
    USE_MPI,
    USE_MPI_SETUP, /* MPI_Init, MPI_Finalize and those of sessions */
    USES
};

enum time_part {
    PART_COMPUTATION,
    PART_MPI,
    PART_OPENMP,
    PART_WAITING,
    PART_TARE,
    PART_UNKNOWN,
    PARTS
};

/* Why figures are absent or are estimates, the gravest first. */
enum doubt {
    DOUBT_DROPPED = 1,
    DOUBT_PAUSED = 2,
    DOUBT_THREAD_DETAIL = 4, /* teams, tasks or waits of threads were switched off */
    DOUBT_MISSED_TIME = 8,   /* much of it is unlike a budget's samples */
    DOUBT_UNFINISHED = 16,
    DOUBT_MISSING_RANKS = 32,
    DOUBT_NO_MPI_WAITS = 64,
    DOUBT_SOME_MPI_WAITS = 128,
    DOUBT_SAMPLED = 256,
    DOUBT_TALLIED_TEAMS = 512, /* totals do not show what lay inside what */
    DOUBT_COST = 1024,         /* not all of tare's is known */
    DOUBT_GAPS = DOUBT_DROPPED | DOUBT_PAUSED
};

/* Times are ns. Threads that follow each other count as one, and helpers that sleep as none. */
struct process_uses {
    uint32_t process, threads;
    unsigned doubts;
    bool has_mpi, has_openmp, has_cost, lacks_forks;
    double parts[PARTS]; /* summed over threads; PART_MPI still has its waits */
    double runtime;      /* its life, without USE_MPI_SETUP */
    double most_useful;  /* the computation of its busiest thread */
    double most_mpi;     /* the most that one thread has spent in USE_MPI */

    /* Summed over the threads that fork outermost teams, or of the first if none does. */
    double outside_mpi, serial;
};

struct thread_uses {
    uint64_t calls[USES];
    double self[USES], total[USES];
    double overhead[USES]; /* tare's part of `self` */
    double in_teams;       /* of its own, and outside MPI */
    double cost;
    int64_t idle_since; /* the begin of a worker's last idling */
    bool is_estimate, is_tallied;
};

/* uses_open fills it. */
struct uses {
    enum time_use *by_name;
    struct thread_uses thread; /* that is being read */
    ARRAY(struct thread_uses) threads;
    ARRAY(struct process_uses) processes; /* those that are part of the program */
};

enum time_use use_of(const struct trace_name *name);

void uses_open(struct uses *uses, const struct trace *trace);

/* For each name of each thread of a process, in order. `in_teams` is the part of its self time that
 * lay in parallel regions which this thread has forked. */
void uses_add(struct uses *uses, uint32_t name, const struct sums *sums, int64_t in_teams,
              int64_t latest_begin);

/* `cost` is all of tare's on this thread, or NAN if the trace does not say. */
void uses_end_thread(struct uses *uses, double cost);
void uses_end_process(struct uses *uses, const struct trace *trace, uint32_t process);
void uses_free(struct uses *uses);

/* Whether it is part of the program, as the scripts and launchers around an MPI job are not. */
static inline bool is_of_program(const struct trace *trace, const struct trace_process *process)
{
    return !is_sampler(process) && (process->header.rank >= 0 || !has_ranks(trace));
}
