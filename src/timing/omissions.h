/* Says in the trace where a pause or thinning hides how a member of a team has spent its time. */
#pragma once

#include "base/hot.h"
#include "timing/thread.h"

/* One note serves until the thread's next event, so a long pause takes no space. */
HOT bool omission_is_new(const struct thread *thread, const struct usage *usage)
{
    return usage->is_missed && thread->omitted_after != thread->recording.stream.last;
}

/* For a begin that is left out of the trace. The mode is occupied. */
void omission_note(struct thread *thread, const struct usage *usage);
