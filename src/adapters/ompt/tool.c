/* The OMPT callbacks. format/openmp.h says what they record. */
#include "adapters/ompt/places.h"
#include "adapters/ompt/slices.h"
#include "adapters/ompt/tasks.h"
#include "adapters/ompt/teams.h"
#include "base/log.h"

THREAD_LOCAL struct ompt_thread self;

static void on_work(ompt_work_t type, ompt_scope_endpoint_t endpoint, UNUSED ompt_data_t *parallel,
                    ompt_data_t *task, UNUSED uint64_t count, const void *address)
{
    /* Later versions add a type for each schedule of a loop. */
    static const enum construct constructs[] = {[ompt_work_loop] = LOOP,
                                                [ompt_work_sections] = SECTIONS,
                                                [ompt_work_single_executor] = SINGLE,
                                                [ompt_work_workshare] = WORKSHARE,
                                                [ompt_work_distribute] = DISTRIBUTE,
                                                [ompt_work_taskloop] = TASKLOOP,
                                                SCOPE};
    enum construct construct = type < COUNT_OF(constructs) ? constructs[type] : LOOP;

    /* Under a budget, the runtime does not always tell of those outside any team. */
    if (type == ompt_work_single_other || self.left_out ||
        (!self.team.next.member.size && tare_this_thread->budget.is_on))
        return;
    end_unseen_parts(task);
    if (endpoint != ompt_scope_end) {
        if (construct == TASKLOOP && is_in_runtime(address))
            address = find_call_into_runtime();
        struct open_construct *open = enter(construct, region_here(construct, address), 0);
        if (open)
            open->address = address;
    }
    /* GCC's code does not tell the runtime where a single ends. */
    if (endpoint != ompt_scope_begin ||
        (construct == SINGLE && is_gcc_single(__builtin_return_address(0))))
        leave(construct, 0);
}

static void on_masked(ompt_scope_endpoint_t endpoint, UNUSED ompt_data_t *parallel,
                      UNUSED ompt_data_t *task, const void *address)
{
    if (self.left_out)
        return;
    if (endpoint == ompt_scope_begin)
        enter(MASKED, region_here(MASKED, address), 0);
    else
        leave(MASKED, 0);
}

/* Of a sync region, only the wait is recorded: the rest is the body of a taskgroup, or nothing. */
static __attribute__((noinline)) void record_wait(ompt_sync_region_t kind,
                                                  ompt_scope_endpoint_t endpoint,
                                                  ompt_data_t *parallel, ompt_data_t *task,
                                                  const void *address)
{
    enum construct construct = kind == ompt_sync_region_taskwait    ? TASKWAIT
                               : kind == ompt_sync_region_taskgroup ? TASKGROUP
                                                                    : BARRIER;

    end_unseen_parts(task);
    if (construct == BARRIER && endpoint == ompt_scope_begin)
        begin_barrier(address);
    else if (construct == BARRIER)
        end_barrier(!parallel);
    else if (endpoint == ompt_scope_begin)
        enter(construct, region_here(construct, address), 0);
    else
        leave(construct, 0);
}

static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *address)
{
    if (!self.left_out)
        record_wait(kind, endpoint, parallel, task, address);
}

static void on_lock_wanted(UNUSED ompt_mutex_t kind, UNUSED unsigned hint,
                           UNUSED unsigned implementation, UNUSED ompt_wait_id_t lock,
                           const void *address)
{
    bool is_ignored =
        tare_this_thread->budget.is_left_out || (address && address == self.ignored_lock);

    self.lock_wanted = is_ignored ? 0 : inline_now();
}

/* The wait is recorded only now, since no callback follows a test that fails. */
static void on_lock_taken(ompt_mutex_t kind, UNUSED ompt_wait_id_t lock, const void *address)
{
    if (!self.lock_wanted)
        return;
    uint64_t now = inline_now();
    tare_region_t region = region_here(kind == ompt_mutex_critical  ? CRITICAL
                                       : kind == ompt_mutex_atomic  ? ATOMIC
                                       : kind == ompt_mutex_ordered ? ORDERED
                                                                    : LOCK,
                                       address);

    if (region) {
        inline_begin(KIND_OMP_SYNC, region, self.lock_wanted);
        inline_end(region, now);
    } else if (tare_this_thread->budget.is_on) {
        self.ignored_lock = address;
    }
}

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

    places_start((const void *)lookup);
    slices_start(set, (ompt_callback_t)on_work);
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
    SET(thread_begin, on_thread_begin);
    SET(thread_end, on_thread_end);
    SET(parallel_begin, on_parallel_begin);
    SET(parallel_end, on_parallel_end);
    SET(implicit_task, on_implicit_task);
    SET(masked, on_masked);
    SET(sync_region_wait, on_wait);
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

    if (!__tsan_init)
        return &tool;
    tare_log("OpenMP is not traced: libomp takes one tool, and ThreadSanitizer needs its own");
    return NULL;
}
