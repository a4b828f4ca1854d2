/* Finds where a process's trace leaves calls out, so that the page does not show that time as
 * work.
 *
 * Ownership: the caller frees the items of each `pauses`, also after a failure.
 * Threads: one thread at a time. */
#pragma once

#include "analysis/report/report.h"

struct pause {
    int64_t from, until;
};

struct omissions {
    /* A bit for each box_kind whose time may, anywhere, have gone to calls that are left out. */
    unsigned doubtful_kinds;
    ARRAY(struct pause) pauses; /* if all are known; each reaches to the MPI calls around it */
};

/* Fills one for each process. A failure is logged. */
int omissions_read(struct omissions *omissions, const struct report *report);
