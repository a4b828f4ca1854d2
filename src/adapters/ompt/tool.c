/* The entry of the OMPT tool, which registers the callbacks. format/openmp.h says what they
 * record. */
#include "adapters/libtare.h"
#include "adapters/ompt/fast_path.h"
#include "adapters/ompt/places.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/teams.h"
#include "adapters/ompt/work.h"
#include "adapters/ompt/work_switch.h"
#include "base/log.h"

THREAD_LOCAL struct ompt_thread self;

/* The commands and the results of omp_control_tool. */
enum {
    CONTROL_START = 1,
    CONTROL_PAUSE,
    CONTROL_FLUSH,
    CONTROL_END
};

enum {
    CONTROL_SUCCESS,
    CONTROL_IGNORED
};

static int on_control(uint64_t command, UNUSED uint64_t modifier, UNUSED void *argument,
                      UNUSED const void *address)
{
    static bool ended;

    if (ended || command < CONTROL_START || command > CONTROL_END)
        return CONTROL_IGNORED;
    if (command == CONTROL_START)
        tare_resume();
    else if (command != CONTROL_FLUSH)
        tare_pause();
    ended = command == CONTROL_END;
    return CONTROL_SUCCESS;
}

static int initialize(ompt_function_lookup_t lookup, UNUSED int device, UNUSED ompt_data_t *tool)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

    if (!constructs_start())
        return false;
    places_start((const void *)lookup);
    work_switch_start(set, (ompt_callback_t)fast_work);
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
    SET(thread_begin, on_thread_begin);
    SET(thread_end, on_thread_end);
    SET(parallel_begin, fast_parallel_begin);
    SET(parallel_end, fast_parallel_end);
    SET(implicit_task, fast_implicit_task);
    SET(masked, on_masked);
    SET(sync_region_wait, fast_wait);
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
