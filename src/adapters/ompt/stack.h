/* A thread's open constructs. An end callback does not say which begin it belongs to. */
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
            struct team_place outer_team;
            bool is_of_league;
        };
        bool is_outermost;   /* PARALLEL */
        const void *address; /* worksharing */
        struct {             /* EXECUTE */
            uint64_t task;
            tare_region_t span;
            const ompt_data_t *interrupted; /* the task that it runs on top of */
            bool is_resumed;
        };
    };
};

/* What became of the end of a team's last barrier. */
enum joining {
    NOT_JOINING,
    JOIN_HELD, /* the master records it with the end of the parallel region */
    JOIN_LEFT, /* the worker has left the team, and has begun to idle */
};

extern __attribute__((visibility("hidden"))) THREAD_LOCAL struct ompt_thread {
    size_t depth;
    ARRAY(struct open_construct) open;
    struct team_place team;
    unsigned left_out;  /* its open implicit tasks in teams that are left out */
    tare_region_t idle; /* of a worker */
    enum joining joining;
    uint64_t latest;         /* the time of a join, which the task's end shares */
    const void *latest_work; /* the address of the worksharing construct that has ended last */
    uint64_t lock_wanted;
    const void *ignored_lock;
} self;

/* For a region that has begun. NULL when memory runs out. */
HOT struct open_construct *push(enum construct construct, tare_region_t region)
{
    if (RARELY(self.depth == self.open.count) && ARRAY_EXTEND(&self.open, self.depth + 1))
        return NULL;
    struct open_construct *open = &self.open.items[self.depth++];
    open->construct = construct;
    open->region = region;
    return open;
}

/* A `ticks` of 0 is now, and a `region` of 0 is not recorded. */
HOT struct open_construct *enter(enum construct construct, tare_region_t region, uint64_t ticks)
{
    struct open_construct *open = push(construct, region);

    if (open && region)
        inline_begin(kind_of(construct), region, ticks ? ticks : inline_now());
    return open;
}

HOT struct open_construct *innermost(enum construct construct)
{
    return self.depth && self.open.items[self.depth - 1].construct == construct
               ? &self.open.items[self.depth - 1]
               : NULL;
}

/* Runtimes leave out some ends, as after a cancellation, so this also ends what is open inside. No
 * end reaches past a task or a parallel region. */
HOT const struct open_construct *leave(enum construct construct, uint64_t ticks)
{
    size_t depth = self.depth;

    while (RARELY(depth && self.open.items[depth - 1].construct != construct))
        depth = self.open.items[depth - 1].construct <= EXECUTE ? 0 : depth - 1;
    if (RARELY(!depth))
        return NULL;
    while (self.depth >= depth)
        if (self.open.items[--self.depth].region)
            inline_end(self.open.items[self.depth].region, ticks ? ticks : inline_now());
    return &self.open.items[self.depth];
}
