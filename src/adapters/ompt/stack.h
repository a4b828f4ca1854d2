/* A thread's state, with its stack of open constructs. That is needed because an end's callback
 * does not say which begin it belongs to.
 *
 * Ownership: the stack is from malloc, and on_thread_end frees it. A pointer into it lasts until
 * the next push.
 * Threads: each thread has its own, which only its callbacks use. */
#pragma once

#include <omp-tools.h>

#include "adapters/openmp/teams.h"
#include "base/array.h"

#define UNUSED __attribute__((unused))

struct open_construct {
    enum construct construct;
    tare_region_t region;
    union {
        struct { /* IMPLICIT_TASK */
            struct team_position outer_team;
            bool is_of_league;
        };
        bool is_outermost;                  /* PARALLEL */
        const void *address;                /* worksharing */
        struct {                            /* EXECUTE */
            uint64_t task;                  /* its id */
            tare_region_t span;             /* its omp:task */
            const ompt_data_t *interrupted; /* the task that it runs on top of */
            bool is_resumed;                /* an untied task that has run before */
        };
    };
};

/* What became of the end of a team's last barrier. */
enum joining {
    NOT_JOINING,
    JOIN_DEFERRED, /* the master records it with the end of the parallel region */
    JOIN_LEFT,     /* the worker has left the team, and has begun to idle */
};

extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct ompt_thread {
    size_t depth;
    ARRAY(struct open_construct) open;
    struct team_position team;
    unsigned left_out_depth; /* its open implicit tasks in teams that are left out */
    tare_region_t idle;      /* of a worker */
    enum joining joining;
    uint64_t join_ticks;        /* from the end of a last barrier to that of its task, or else 0 */
    const void *latest_work;    /* the address of the worksharing construct that has ended last */
    uint64_t lock_wanted_ticks; /* when it last asked for a lock; 0 if that is not recorded */
    const void *ignored_lock;   /* the latest call for a lock that the budget has left out */
} self;

/* For a region that has begun. NULL when memory runs out. */
HOT struct open_construct *stack_push(enum construct construct, tare_region_t region)
{
    if (RARELY(self.depth == self.open.count) && ARRAY_EXTEND(&self.open, self.depth + 1))
        return NULL;
    struct open_construct *open = &self.open.items[self.depth++];
    open->construct = construct;
    open->region = region;
    return open;
}

/* Pushes the construct, and begins its region unless that is 0. A `ticks` of 0 is now. */
HOT struct open_construct *stack_begin(enum construct construct, tare_region_t region,
                                       uint64_t ticks)
{
    struct open_construct *open = stack_push(construct, region);

    if (open && region)
        inline_begin(construct_kind(construct), region, ticks ? ticks : inline_now());
    return open;
}

/* The top of the stack if it is such a construct, or else NULL. */
HOT struct open_construct *stack_innermost(enum construct construct)
{
    if (!self.depth || self.open.items[self.depth - 1].construct != construct)
        return NULL;
    return &self.open.items[self.depth - 1];
}

/* Pops and ends the innermost such construct, and returns it, or NULL. Runtimes leave out some
 * ends, as after a cancellation, so this also ends what is open inside it. It does not look past a
 * task or a parallel region. */
HOT const struct open_construct *stack_end(enum construct construct, uint64_t ticks)
{
    size_t depth = self.depth;

    while (RARELY(depth && self.open.items[depth - 1].construct != construct)) {
        bool is_limit = self.open.items[depth - 1].construct <= EXECUTE;
        depth = is_limit ? 0 : depth - 1;
    }
    if (RARELY(!depth))
        return NULL;
    while (self.depth >= depth) {
        self.depth--;
        tare_region_t region = self.open.items[self.depth].region;
        if (region)
            inline_end(region, ticks ? ticks : inline_now());
    }
    return &self.open.items[self.depth];
}
