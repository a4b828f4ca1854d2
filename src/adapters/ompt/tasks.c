#include "adapters/ompt/tasks.h"

#include "adapters/ompt/fast_path.h"
#include "adapters/ompt/places.h"
#include "adapters/ompt/timed.h"

/* Of OpenMP 5.1, which older headers lack. */
enum {
    TASK_IS_TASKWAIT = 0x10,
    TASKWAIT_COMPLETE = 8
};

/* The runtime makes the parts of a taskloop itself, in the loop or in tasks that split it. */
static tare_region_t region_of_task(const void *address)
{
    const struct open_construct *loop = stack_innermost(TASKLOOP);
    const struct open_construct *running = stack_innermost(EXECUTE);

    if (loop)
        return recorded_region(TASK, loop->address);
    if (running && is_in_runtime(address))
        return within_budget(TASK, running->span);
    return recorded_region(TASK, address);
}

void on_task_create(ompt_data_t *creator, const ompt_frame_t *frame, ompt_data_t *task, int flags,
                    int has_dependences, const void *address)
{
    if (is_due_to_be_timed()) {
        time_task_create(creator, frame, task, flags, has_dependences, address);
        return;
    }
    if (self.left_out_depth)
        return;
    leave_fast_path();
    end_unseen_parts(creator);
    if (flags & TASK_IS_TASKWAIT) {
        stack_begin(TASKWAIT, recorded_region(TASKWAIT, address), 0);
    } else if (flags & ompt_task_explicit) {
        union task_word word = {.region = region_of_task(address)};
        if (!word.region)
            return;
        word.id = tare_span_id();
        task->value = word.value;
        record_creation(word.id);
    }
}

static void start_running(ompt_data_t *prior, ompt_data_t *next, uint64_t now)
{
    union task_word word = word_of(next);
    struct open_construct *open = stack_begin(EXECUTE, construct_infos[word.region].body, now);

    if (open) {
        open->task = word.id;
        open->span = word.region;
        open->interrupted = prior;
        open->is_resumed = word.started;
    }
    if (!word.started)
        record_task(TRACE_SPAN_BEGIN, word.region, word.id, now);
    word.started = true;
    next->value = word.value;
}

/* A part of an untied task that follows at once is reported as a switch from the task to itself. */
static void switch_tasks(ompt_data_t *prior, ompt_data_t *next)
{
    if (prior != next)
        end_unseen_parts(prior);

    const struct open_construct *running = stack_innermost(EXECUTE);
    if (running && running->task == word_of(prior).id &&
        (running->interrupted == next || prior == next))
        stack_end(EXECUTE, 0); /* an untied task gives up its thread */
    else if (next && word_of(next).region)
        start_running(prior, next, tare_now());
}

/* Ends this thread's run of the task, and those of any tasks on top of it. */
static void stop_running(uint64_t task, uint64_t now)
{
    size_t depth = self.depth;

    while (depth && self.open.items[depth - 1].construct == EXECUTE &&
           self.open.items[depth - 1].task != task)
        depth--;
    if (depth && self.open.items[depth - 1].construct == EXECUTE)
        while (self.depth >= depth)
            stack_end(EXECUTE, now);
}

void on_task_schedule(ompt_data_t *prior, ompt_task_status_t status, ompt_data_t *next)
{
    if (is_due_to_be_timed()) {
        time_task_schedule(prior, status, next);
        return;
    }
    union task_word word = word_of(prior);

    if (self.left_out_depth)
        return;
    leave_fast_path();
    if (status == ompt_task_switch || status == ompt_task_yield) {
        switch_tasks(prior, next);
    } else if ((int)status == TASKWAIT_COMPLETE) {
        end_unseen_parts(NULL);
        stack_end(TASKWAIT, 0);
    } else if (word.started && status != ompt_task_early_fulfill) {
        uint64_t now = tare_now();
        if (status != ompt_task_detach)
            record_task(TRACE_SPAN_END, word.region, word.id, now);
        stop_running(word.id, now);
    }
}
