/* The OMPT callbacks. format/openmp.h says what they record. */
#include <stdlib.h>

#include "adapters/ompt/places.h"
#include "adapters/ompt/tasks.h"
#include "base/log.h"

#define UNUSED __attribute__((unused))

THREAD_LOCAL struct ompt_thread self;

static void on_thread_begin(ompt_thread_t type, UNUSED ompt_data_t *thread)
{
    if (type != ompt_thread_worker)
        return;
    enter(THREAD, region_here(THREAD, NULL), 0);
    enter(IDLE, region_here(IDLE, NULL), 0);
}

static void on_thread_end(UNUSED ompt_data_t *thread)
{
    leave(THREAD, 0);
    free(self.open.items);
    memset(&self, 0, sizeof self);
}

static void on_parallel_begin(UNUSED ompt_data_t *task, UNUSED const ompt_frame_t *frame,
                              ompt_data_t *parallel, UNUSED unsigned threads, int flags,
                              const void *address)
{
    const struct open_construct *outer = innermost(IMPLICIT_TASK);

    /* libomp wraps each team of a league in a region that the program does not have. */
    if (outer && outer->is_of_league && !address) {
        parallel->value = 0;
        enter(PARALLEL, 0, 0);
        return;
    }
    tare_region_t region = region_here(flags & ompt_parallel_league ? TEAMS : PARALLEL, address);
    parallel->value = team_create(region);
    enter(PARALLEL, region, 0);
    record_fork(parallel->value);
}

static void on_parallel_end(UNUSED ompt_data_t *parallel, UNUSED ompt_data_t *task,
                            UNUSED int flags, UNUSED const void *address)
{
    leave(PARALLEL, 0);
}

HOT void begin_implicit_task(struct openmp_member member, bool is_of_league)
{
    uint64_t now = tare_now();

    if (innermost(IDLE))
        leave(IDLE, now);
    struct open_construct *open =
        enter(IMPLICIT_TASK, companions[team_region(member.team)].body, now);
    if (!open)
        return;
    open->outer_team = self.team;
    open->is_of_league = is_of_league;
    self.team = (struct openmp_arrival){member, 0};
    record_member(member);
}

HOT void end_implicit_task(void)
{
    uint64_t ticks = self.latest ? self.latest : tare_now();
    const struct open_construct *task = leave(IMPLICIT_TASK, ticks);

    self.latest = 0;
    if (task)
        self.team = task->outer_team;
    if (innermost(THREAD))
        enter(IDLE, region_here(IDLE, NULL), ticks);
}

static void on_implicit_task(ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                             UNUSED ompt_data_t *task, unsigned size, unsigned index, int flags)
{
    if (endpoint == ompt_scope_end)
        end_implicit_task();
    else if (parallel && parallel->value)
        begin_implicit_task((struct openmp_member){parallel->value, size, index},
                            flags & ompt_task_initial);
}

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

    if (type == ompt_work_single_other)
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
    if (endpoint == ompt_scope_begin)
        enter(MASKED, region_here(MASKED, address), 0);
    else
        leave(MASKED, 0);
}

HOT void begin_barrier(const void *address)
{
    tare_region_t join = companions[team_region(self.team.member.team)].join;

    enter(BARRIER, address || !join ? region_here(BARRIER, address) : join, 0);
    record_arrival(&self.team);
}

HOT void end_join(void)
{
    if (self.team.member.index) {
        self.latest = team_join_time(self.team.member.team);
        self.latest = self.latest ? self.latest : tare_now();
    } else {
        team_joined(self.team.member, self.latest = tare_now());
    }
    leave(BARRIER, self.latest);
}

/* Of a sync region, only the wait is recorded: the rest is the body of a taskgroup, or nothing. */
static void on_wait(ompt_sync_region_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t *parallel,
                    ompt_data_t *task, const void *address)
{
    enum construct construct = kind == ompt_sync_region_taskwait    ? TASKWAIT
                               : kind == ompt_sync_region_taskgroup ? TASKGROUP
                                                                    : BARRIER;

    end_unseen_parts(task);
    if (endpoint == ompt_scope_begin && construct == BARRIER)
        begin_barrier(address);
    else if (endpoint == ompt_scope_begin)
        enter(construct, region_here(construct, address), 0);
    else if (construct == BARRIER && !parallel && self.team.member.size)
        end_join();
    else
        leave(construct, 0);
}

static void on_lock_wanted(UNUSED ompt_mutex_t kind, UNUSED unsigned hint,
                           UNUSED unsigned implementation, UNUSED ompt_wait_id_t lock,
                           UNUSED const void *address)
{
    self.lock_wanted = tare_now();
}

/* The wait is recorded only now, since no callback follows a test that fails. */
static void on_lock_taken(ompt_mutex_t kind, UNUSED ompt_wait_id_t lock, const void *address)
{
    uint64_t now = tare_now();
    tare_region_t region = region_here(kind == ompt_mutex_critical  ? CRITICAL
                                       : kind == ompt_mutex_atomic  ? ATOMIC
                                       : kind == ompt_mutex_ordered ? ORDERED
                                                                    : LOCK,
                                       address);

    tare_begin_at(region, self.lock_wanted);
    tare_end_at(region, now);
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
#define SET(event, callback) set(ompt_callback_##event, (ompt_callback_t)(callback))
    SET(thread_begin, on_thread_begin);
    SET(thread_end, on_thread_end);
    SET(parallel_begin, on_parallel_begin);
    SET(parallel_end, on_parallel_end);
    SET(implicit_task, on_implicit_task);
    SET(work, on_work);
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
