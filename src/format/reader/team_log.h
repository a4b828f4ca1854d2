/* Finds the team that ran at a time, in a master's log. format/teams.h describes the log.
 *
 * Ownership: the worker's cursor owns it, and frees its scanner.
 * Threads: the one that has the trace. */
#pragma once

#include "format/reader/scanner.h"

struct logged_team {
    uint64_t team;
    uint32_t task, barrier; /* ids */
    uint64_t fork, join;    /* `join` is 0 until it is known */
};

/* All zero at first. */
struct team_log {
    struct scanner scanner;
    uint32_t number;
    struct logged_team latest;
};

/* Looks for the team at `ticks` in the log whose stream has this `number`. 1 if that team is now
 * `latest`, 0 if the log has none, or an error. Times must not go back. */
int team_log_find(struct team_log *log, const struct scanner *worker, uint32_t number,
                  uint64_t ticks);

/* Reads the join of `latest`, if there is one by now. */
int team_log_read_join(struct team_log *log);
