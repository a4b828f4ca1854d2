/* An OMPT tool with the callbacks that tare's has on this kernel. They are empty, or LTTng-UST
 * tracepoints. With FORKS_ONLY it only reads the clock at each fork and join, which is the least
 * that exact totals of parallel regions need. */
#include <omp-tools.h>

#ifdef LTTNG
#include "bench/lttng.h"
#define BEGIN(name) lttng_ust_tracepoint(peer, begin, name)
#define END() lttng_ust_tracepoint(peer, end)
#elif defined FORKS_ONLY
#include "../../src/base/clock.h"
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile uint64_t stamp;
#define BEGIN(name) ((void)(name), stamp = clock_counter())
#define END() (stamp = clock_counter())
#else
#define BEGIN(name) (void)(name)
#define END() (void)0
#endif

static void on_begin(void)
{
    BEGIN(1);
}

static void on_end(void)
{
    END();
}

static void on_scope(ompt_scope_endpoint_t endpoint)
{
    if (endpoint == ompt_scope_begin)
        BEGIN(2);
    else
        END();
}

static void on_scope_of_kind(int kind, ompt_scope_endpoint_t endpoint)
{
    if (endpoint == ompt_scope_begin)
        BEGIN(kind);
    else
        END();
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    ompt_set_callback_t set = (ompt_set_callback_t)lookup("ompt_set_callback");

    (void)device;
    (void)data;
    set(ompt_callback_parallel_begin, on_begin);
    set(ompt_callback_parallel_end, on_end);
#ifdef FORKS_ONLY
    return 1;
#endif
    set(ompt_callback_implicit_task, (ompt_callback_t)on_scope);
    set(ompt_callback_work, (ompt_callback_t)on_scope_of_kind);
    set(ompt_callback_sync_region_wait, (ompt_callback_t)on_scope_of_kind);
    return 1;
}

static void finalize(ompt_data_t *data)
{
    (void)data;
}

ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {.initialize = initialize, .finalize = finalize};

    (void)version;
    (void)runtime;
    return &tool;
}
