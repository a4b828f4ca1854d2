/* What the events of a recording waited for: messages, collectives, forks, barriers, and the other
 * ends of spans. */
#pragma once

#include "analysis/compensate/lane.h"
#include "analysis/messages.h"

/* One thread's events of one time. */
typedef ARRAY(struct trace_event) moment_events;

/* The latest of the arrivals so far, as measured and as moved. */
struct gate {
    double measured, moved;
    uint32_t arrivals, departures;
};

enum {
    SIZE_CLASSES = 65
};

struct partners {
    const struct trace *trace;
    bool lower;
    struct exchange exchange;
    double transfers[SIZE_CLASSES]; /* how long a message of up to 2^i bytes is under way */
    struct gate *sends, *posts, *collectives;
    struct tare_map teams;           /* team, barrier -> struct gate * */
    struct tare_map spans;           /* name, id -> the moved time of its latest event */
    poll_runs *polling_waits;        /* by thread */
    struct team_stack *stacks;       /* by thread */
    ARRAY(struct record_role) roles; /* of the moment's MPI records */
};

int partners_read(struct partners *partners, struct trace *trace, bool lower);
void partners_free(struct partners *partners);

/* How much of a run of polls was waiting. */
double partners_polls_waited(const struct partners *partners, uint32_t thread, double begin,
                             double end);

/* For each moment, in time order: the first two before it is moved, and the third after. */
bool partners_only_idled(const struct partners *partners, const moment_events *events);
struct hold partners_hold(struct partners *partners, const struct lane *lane,
                          const moment_events *events);
void partners_note(struct partners *partners, const moment_events *events, double moved);
