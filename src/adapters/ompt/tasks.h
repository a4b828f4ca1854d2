/* The callbacks for explicit tasks. */
#pragma once

#include "adapters/ompt/stack.h"

void on_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *address);
void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next);

/* The word of an explicit task. That of any other is 0. */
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

/* The last part of an untied task ends with no callback if the thread of the part before is slower,
 * and reports the task's end. Any callback that names the `current` task shows that. */
HOT void end_unseen_parts(const ompt_data_t *current)
{
    const struct open_construct *running;

    while (RARELY(running = innermost(EXECUTE)) && running->is_resumed &&
           running->task != word_of(current).id)
        leave(EXECUTE, 0);
}
