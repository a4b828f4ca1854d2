/* The engine's front end for a recording. A lane is a thread. An actor is a process, with the
 * samplers of counters that move along with it. */
#pragma once

#include "analysis/clocks/clocks.h"
#include "analysis/code/samples.h"
#include "analysis/compensate/engine.h"
#include "analysis/compensate/findings.h"
#include "analysis/compensate/notes.h"
#include "analysis/compensate/steps.h"

/* The caller sets the first five. */
struct moving {
    struct trace *trace;
    const struct clocks *clocks;
    const struct code_samples *samples;
    bool lower;
    struct store *steps; /* gets a row for each thread; may be NULL */

    uint32_t *leaders;      /* by process: that of its actor */
    struct lane *lanes;     /* by thread */
    findings_list findings; /* by process, from the partition's first */
};

/* Every partition calls it, and moves the processes whose leader it has. A failure is logged. */
int moments_move(struct moving *moving, const struct notes *notes, struct outcome *outcome);

/* After that. */
double moved_end_of(const struct moving *moving, uint32_t process);
void moving_free(struct moving *moving);
