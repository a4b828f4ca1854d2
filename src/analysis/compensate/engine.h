/* The engine of compensation, which moves timestamps earlier by the cost of recording. It moves a
 * timestamp only after those that it has waited for, in whichever partition they are. shift.h has
 * the arithmetic and its terms, and edges/edge.h explains wait groups.
 *
 * It has two inputs: move.c reads a recording, and dump/move.c the text of pj_dump. For the text,
 * each container is a process with one thread.
 *
 * Ownership: the engine owns the batches, and lends them to the input during `fill` and `take`.
 * Threads: one in each partition. */
#pragma once

#include "analysis/compensate/shift.h"
#include "analysis/edges/edge.h"

enum {
    CARRIED_EVENTS = 8 /* a timestamp's `carry` is the cost of this many events */
};

enum action_kind {
    /* These come before the timestamp is moved. All but the last limit its shift. */
    ACTION_WAITS,           /* until the wait group opens; the last arrival there is its partner */
    ACTION_FOLLOWS,         /* does not wait; the last arrival so far is its partner */
    ACTION_FOLLOWS_THREAD,  /* its partner is a past time of another thread of its process */
    ACTION_FOLLOWS_LOOSELY, /* the same, unless that would make its wait much longer */
    ACTION_CHECKS,          /* waits for the wait group, only so that a cycle is found */

    /* These come after it. */
    ACTION_ARRIVES,
    ACTION_ARRIVES_AND_PASSES_ON, /* see `opens_next` of struct arrival */
    ACTION_REMOVES                /* a wait group whose number of waiters is not known */
};

/* One thing that a timestamp has to do with other threads: it waits for them, or they for it. */
struct wait_action {
    enum action_kind kind;
    union {
        uint32_t partition; /* that has the wait group */
        uint32_t thread;    /* for ACTION_FOLLOWS_THREAD and ACTION_FOLLOWS_LOOSELY, */
    };
    union {
        uint64_t wait_group;
        double time_in_thread; /* and its measured time */
    };
    union {
        struct {                   /* before the move */
            double partner, slack; /* `partner` is a measured time */
        };
        struct { /* of an arrival; see struct arrival */
            uint32_t arrivals_needed, waiters;
        };
    };
};

static inline bool comes_before_move(const struct wait_action *action)
{
    return action->kind < ACTION_ARRIVES;
}

static inline struct wait_action action_of_arrival(const struct arrival *arrival)
{
    return (struct wait_action){.kind = arrival->opens_next ? ACTION_ARRIVES_AND_PASSES_ON
                                                            : ACTION_ARRIVES,
                                .partition = arrival->wait_group.partition,
                                .wait_group = arrival->wait_group.key,
                                .arrivals_needed = arrival->arrivals_needed,
                                .waiters = arrival->waiters};
}

/* `kind` is ACTION_FOLLOWS_THREAD or ACTION_FOLLOWS_LOOSELY. The slack is left to be set. */
static inline struct wait_action action_following(enum action_kind kind, struct point partner)
{
    return (struct wait_action){.kind = kind,
                                .thread = thread_of(partner),
                                .time_in_thread = partner.time,
                                .partner = partner.time,
                                .slack = NAN};
}

/* One time at which a thread has events. They all move together. */
struct timestamp {
    double time;      /* as measured, until the engine has moved it */
    double cost;      /* of recording, since the thread's timestamp before */
    double own_slack; /* how much of the time since then was waiting */
    double carry;     /* see move_event */
    uint32_t thread;
    uint32_t shift_from; /* the thread of its process whose shift it starts with; mostly its own */
    uint32_t action_count;    /* in the batch, its actions follow those of the timestamp before */
    union {                   /* for the input; the engine does not look at it */
        uint32_t event_count; /* in a recording */
        uint32_t point;       /* in the text of pj_dump */
    };
    bool is_counted;      /* in the outcome */
    bool may_be_followed; /* by another thread, after its own has gone on; see history.h */
    bool receives;        /* a message */
};

/* Makes the timestamp keep its distance from whichever is later: its thread's `previous` time, or
 * its `partner`. Returns the slack for the action that names the partner. */
static inline double timestamp_meets(struct timestamp *stamp, double previous, double partner)
{
    stamp->own_slack = greatest(stamp->own_slack, partner - previous);
    return greatest(0, previous - partner);
}

struct timestamp_batch {
    ARRAY(struct timestamp) timestamps;
    ARRAY(struct wait_action) actions;
};

/* Gives the engine the timestamps of each process, those of all its threads in the order of time.
 */
struct engine_input {
    void *context;
    uint32_t processes, threads;

    /* What happens if processes wait for each other in a cycle: an error, or else the earliest of
     * them takes its partner to stay at its measured time. */
    bool refuses_cycles;

    /* Adds about `wanted` timestamps to an empty batch, or none after the last. */
    int (*fill)(void *context, uint32_t process, size_t wanted, struct timestamp_batch *batch);

    /* Gets them back, moved and in the same order. */
    void (*take)(void *context, uint32_t process, const struct timestamp *moved, size_t count);
};

struct compensation_outcome {
    double before, after;        /* the run's duration; only for the text of pj_dump */
    double removed;              /* the cost that has come off, summed over threads */
    uint64_t clamps;             /* see move_event */
    double first_clamp;          /* its measured time, */
    uint32_t first_clamp_thread; /* and its thread */
};

/* Every partition calls it with its own processes, and the root gets the outcome of all. `threads`
 * gets the last state of each. Returns the error of a `fill`, or -EDEADLK for a cycle. */
int engine_run(const struct engine_input *input, struct moved_thread *threads,
               struct compensation_outcome *outcome);
