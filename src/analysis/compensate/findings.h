/* What moving a process has shown, beyond the times of its events. */
#pragma once

#include "analysis/cost.h"

/* Times are ns, and sums over its threads. */
struct findings {
    double gain;                  /* by how much its end has moved */
    struct doubted costs[PAYERS]; /* as charged */
    double exact_cost;            /* of stalls, readings and samples */
    double most_of_thread;        /* all the costs of one */
    double ran;                   /* on a processor, as far as that is known */
    double timed_out;             /* in waits that nobody ended */
    double competing;             /* in polls and in waits for locks */
    double stretched;             /* the part of `costs` in which threads had no processor */
    bool has_tasks, lacks_whole_costs;
};

typedef ARRAY(struct findings) findings_list;
