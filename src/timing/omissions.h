/* Writes OPENMP_OMISSION, which marks where a pause or thinning has left out a wait or a task of a
 * team's member. Without it, the analysis would take that time for work.
 *
 * Ownership: it allocates nothing.
 * Threads: the thread itself, inside a probe, also in a signal handler. */
#pragma once

#include "base/hot.h"
#include "timing/thread.h"

/* One note serves until the thread's next event, so a long pause takes no space. */
HOT bool omission_is_new(const struct thread *thread, const struct usage *usage)
{
    return usage->needs_omission && thread->omitted_after != thread->recording.stream.last;
}

/* For a begin that is left out of the trace. */
void omission_note(struct thread *thread, const struct usage *usage);
