#include "timing/losses.h"

#include "timing/thread.h"

static atomic_ullong counts[LOSS_KINDS];

void lose_event(enum loss cause)
{
    const struct thread *thread = tare_this_thread;

    counts[cause]++;
    if (thread->traced && cause != LOST_TO_CLOCK)
        tare_stream_count_lost(&thread->recording.stream);
}

unsigned long long losses_of(enum loss cause)
{
    return counts[cause];
}

const char *loss_text(enum loss cause)
{
    static const char *const texts[] = {
        [LOST_TO_REENTRY] = "events skipped because they interrupted a probe",
        [LOST_TO_DEPTH] = "events skipped past the deepest nesting that fits (1048576 at most)",
        [LOST_TO_MEMORY] = "events skipped for lack of memory",
        [LOST_TO_NAME] = "events skipped for a refused name or an invalid handle",
        [LOST_TO_LONE_END] = "ends ignored because their region was not open",
        [LOST_TO_CLOCK] = "calls too short because the clock stepped back",
    };

    return texts[cause];
}

void losses_forget(void)
{
    for (int cause = 0; cause < LOSS_KINDS; cause++)
        counts[cause] = 0;
}
