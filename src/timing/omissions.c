#include "timing/omissions.h"

#include "timing/teams.h"
#include "timing/tracing.h"

static bool is_traced_member(const struct frame *frame)
{
    if (frame->key & (FRAME_SILENT | FRAME_UNTRACED | FRAME_SENTINEL))
        return false;
    const struct region *region = registry_get((tare_region_t)frame->key);
    return frame_is(frame, FOLLOWED_TASK) || (region && region->kind == KIND_OMP &&
                                              openmp_name_is(region->name, OPENMP_IMPLICIT_TASK));
}

void omission_note(struct thread *thread, const struct usage *usage)
{
    const struct frame *frame = thread->top;

    if (!thread->writes_events || !omission_is_new(thread, usage))
        return;
    while (frame > thread->bottom && !is_traced_member(frame))
        frame--;
    /* It has the time of the latest event, since the next may be one that is known late. */
    if (frame > thread->bottom)
        tracing_put(thread, 0, OPENMP_OMISSION, 0, NULL, 0);
    thread->omitted_after = thread->recording.stream.last;
}
