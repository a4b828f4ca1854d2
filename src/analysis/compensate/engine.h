/* Takes costs off times. A front end turns its input and the edges of that into moments. The engine
 * moves each after those that it has waited for, in whichever partition they are. */
#pragma once

#include "analysis/compensate/lane.h"
#include "analysis/edges/edge.h"

enum {
    CARRIED_EVENTS = 8
};

enum tie_kind {
    TIE_WAITS,   /* until it opens, and comes no closer to its last arrival than `slack` allows */
    TIE_FOLLOWS, /* the same for those that have arrived so far */
    TIE_FOLLOWS_LANE,    /* no wait group, but a past time of another lane of its actor */
    TIE_FOLLOWS_LOOSELY, /* the same, unless the wait would get much longer */
    TIE_CHECKS,          /* waits only, so that a cycle is found */
    TIE_ARRIVES,
    TIE_ARRIVES_AND_PASSES_ON, /* see `opens_next` of an arrival */
    TIE_REMOVES                /* a wait group that has no number of waiters */
};

/* What a moment does at a wait group. */
struct tie {
    enum tie_kind kind;
    union {
        uint32_t partition;
        uint32_t lane;
    };
    union {
        uint64_t wait_group;
        double time_in_lane;
    };
    union {
        struct {
            double partner, slack; /* `partner` is a measured time */
        };
        struct {
            uint32_t crowd, waiters;
        };
    };
};

static inline struct tie tie_of_arrival(const struct arrival *arrival)
{
    return (struct tie){arrival->opens_next ? TIE_ARRIVES_AND_PASSES_ON : TIE_ARRIVES,
                        .partition = arrival->wait_group.partition,
                        .wait_group = arrival->wait_group.key, .crowd = arrival->crowd,
                        .waiters = arrival->waiters};
}

/* `kind` is TIE_FOLLOWS_LANE or TIE_FOLLOWS_LOOSELY. Its slack is not known yet. */
static inline struct tie tie_to_lane(enum tie_kind kind, struct point partner)
{
    return (struct tie){kind, .lane = thread_of(partner), .time_in_lane = partner.time,
                        .partner = partner.time, .slack = NAN};
}

/* One lane's events of one time. */
struct moment {
    double time;      /* as measured, until the engine has moved it */
    double cost;      /* of the events before it */
    double own_slack; /* how much of the time before it was waiting */
    double carry;     /* see lane_move */
    uint32_t lane;
    uint32_t leader;      /* a lane of the same actor whose shift it starts from; mostly its own */
    uint32_t ties;        /* that follow those of the moments before it */
    uint32_t note;        /* the front end's */
    bool is_counted;      /* in the outcome */
    bool may_be_followed; /* after its lane has gone on */
    bool receives;        /* a message */
};

/* The moment comes a fixed time after the later of `previous` in its lane and `partner`. Returns
 * the slack of its tie. */
static inline double moment_meets(struct moment *moment, double previous, double partner)
{
    moment->own_slack = greatest(moment->own_slack, partner - previous);
    return greatest(0, previous - partner);
}

struct batch {
    ARRAY(struct moment) moments;
    ARRAY(struct tie) ties;
};

/* An actor has lanes whose moments are moved in one order, which is that of time. */
struct front_end {
    void *context;
    uint32_t actors, lanes;
    bool refuses_cycles; /* or else the earliest moment takes its partner to stay where it is */

    /* Adds about `wanted` moments to an empty batch, or none after the last. */
    int (*fill)(void *context, uint32_t actor, size_t wanted, struct batch *batch);
    void (*take)(void *context, uint32_t actor, const struct moment *moved, size_t count);
};

struct outcome {
    double before, after; /* the run's duration; only of pj_dump's text */
    double removed;       /* from all threads */
    uint64_t clamps;
    double first_clamp; /* its measured time */
    uint32_t first_clamp_lane;
};

/* Every partition calls it, with its own actors, and the root gets the outcome of all. `lanes` gets
 * the last state of each. Returns the error of a `fill`, or -EDEADLK for a cycle. */
int engine_run(const struct front_end *front, struct lane *lanes, struct outcome *outcome);
