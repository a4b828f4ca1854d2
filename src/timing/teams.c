#include "timing/teams.h"

#include "timing/general.h"
#include "timing/process.h"
#include "timing/tracing.h"

static void renew_log(void *argument)
{
    struct recording *recording = argument;

    if (!recording->teams.file)
        team_log_open(&recording->teams, recording->stream.file, recording->stream.last);
    tare_stream_renew(&recording->teams, 0);
}

struct tare_stream *tare_team_log_slowly(void)
{
    struct thread *thread = general_enter();

    if (!thread)
        return NULL;
    struct recording *recording = &thread->recording;
    uint64_t since = tare_clock_ticks();
    /* Without mappings, a kill could leave the workers' records and take the log. */
    bool has_log = thread->writes_events && !totals_are_wanted() && recorder_is_mapped();
    if (has_log)
        has_log = tare_on_spare_stack(renew_log, recording) && !recording->teams.full;
    thread->has_no_team_log = !has_log;
    if (thread->traced)
        tracing_stalled(thread, since);
    general_leave(thread);
    return has_log ? &recording->teams : NULL;
}

void tare_define(tare_region_t handle)
{
    struct thread *thread = general_enter();

    if (!thread)
        return;
    if (thread->traced)
        tracing_define(thread, MIN(handle, registry_count()));
    general_leave(thread);
}

void tare_leave_followed(tare_region_t barrier, tare_region_t idle)
{
    struct thread *thread = general_enter();

    if (!thread)
        return;
    struct frame *task = thread->top;
    while (task > thread->bottom && (tare_region_t)task->key != FOLLOWED_TASK)
        task--;
    if (task == thread->bottom || thread->excess) {
        general_leave(thread);
        return;
    }
    bool has_barrier = thread->top == task + 1 && frame_is(task, FOLLOWED_TASK) &&
                       (frame_is(task + 1, barrier) || frame_is(task + 1, FOLLOWED_BARRIER));
    if (has_barrier) {
        tracing_put_op(thread, OP_LEAVE, idle);
        thread->top--;
        thread->top->key = idle | FRAME_NO_TOTALS;
        general_leave(thread);
        return;
    }
    /* As after a pause, or with a region of the program's left open. */
    uint64_t last = thread->recording.stream.last;
    if (thread->top > task && ((tare_region_t)thread->top->key == barrier ||
                               (tare_region_t)thread->top->key == FOLLOWED_BARRIER))
        general_close(thread, (tare_region_t)thread->top->key, last);
    general_close(thread, FOLLOWED_TASK, last);
    general_begin_entered(idle, last);
}
