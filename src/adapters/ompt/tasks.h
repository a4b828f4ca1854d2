/* The callbacks for explicit tasks.
 *
 * Ownership: it allocates only through stack.h. All that it knows of a task is in the runtime's
 * word for that task.
 * Threads: a callback uses only its own thread's state, and the words of the tasks that it
 * names. */
#pragma once

#include "adapters/ompt/stack.h"

void on_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *address);
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);

/* What we keep in an explicit task's ompt_data_t. That of any other task is 0. */
union task_word {
    uint64_t value;
    struct {
        uint64_t region : 19, started : 1, id : 44;
    };
};

HOT union task_word word_of(const ompt_data_t *task)
{
    return (union task_word){task ? task->value : 0};
}

/* An untied task runs in parts, maybe on several threads. Its last part gets no callback for its
 * end if the thread of the part before is slower, and so is the one that reports the task's end.
 * That shows in the next callback that names the `current` task. */
HOT void end_unseen_parts(const ompt_data_t *current)
{
    const struct open_construct *running = stack_innermost(EXECUTE);

    while (RARELY(running) && running->is_resumed && running->task != word_of(current).id) {
        stack_end(EXECUTE, 0);
        running = stack_innermost(EXECUTE);
    }
}
