/* The OMPT tool. format/openmp.h says what its callbacks record. */
#include "adapters/libtare.h"
#include "adapters/ompt/places.h"
#include "adapters/ompt/plain.h"
#include "adapters/ompt/slices.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/teams.h"
#include "adapters/ompt/work.h"
#include "base/log.h"

THREAD_LOCAL struct ompt_thread self;

static int on_control(uint64_t command, UNUSED uint64_t modifier, UNUSED void *argument,
                      UNUSED const void *address)
{
    enum {
        START = 1,
        PAUSE,
        FLUSH,
        END,
        SUCCESS = 0,
        IGNORED
    };
    static bool ended;

    if (ended || command < START || command > END)
        return IGNORED;
    if (command == START)
        tare_resume();
    else if (command != FLUSH)
        tare_pause();
    ended = command == END;
    return SUCCESS;
}

static int initialize(ompt_function_lookup_t lookup, UNUSED int device, UNUSED ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

    if (!constructs_start())
        return false;
    places_start((const void *)lookup);
    slices_start(set, (ompt_callback_t)plain_work);
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
    SET(thread_begin, on_thread_begin);
    SET(thread_end, on_thread_end);
    SET(parallel_begin, plain_parallel_begin);
    SET(parallel_end, plain_parallel_end);
    SET(implicit_task, plain_implicit_task);
    SET(masked, on_masked);
    SET(sync_region_wait, plain_wait);
    SET(mutex_acquire, on_lock_wanted);
    SET(mutex_acquired, on_lock_taken);
    SET(task_create, on_task_create);
    SET(task_schedule, on_task_schedule);
    SET(control_tool, on_control);
    return true;
}

static void finalize(UNUSED ompt_data_t *tool)
{
}

__attribute__((weak)) void __tsan_init(void);

ompt_start_tool_result_t *ompt_start_tool(UNUSED unsigned version, UNUSED const char *runtime)
{
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};

    if (!libtare_is_ours())
        return NULL;
    if (!__tsan_init)
        return &tool;
    tare_log("OpenMP is not traced: libomp takes one tool, and ThreadSanitizer needs its own");
    return NULL;
}
