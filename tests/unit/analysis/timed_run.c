#include "timed_run.h"

struct test_process *current_process;

void open_process(void)
{
    current_process = test_process_open("trace", (struct trace_header){0});
}

struct estimate estimate_trace(void)
{
    struct estimate result;
    struct trace *trace;

    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(
        compensate_trace(trace, NULL, false, &(struct compensation_outcome){0}, &result), 0);
    trace_close(trace);
    ck_assert(result.low <= result.compensated && result.compensated <= result.high);
    return result;
}

struct estimate close_and_estimate(void)
{
    test_process_close(current_process, END);
    return estimate_trace();
}

void begin_region(unsigned thread, uint64_t time, const char *name, enum trace_kind kind)
{
    tare_stream_begin(test_stream(current_process, thread), time,
                      test_define(current_process, name, kind, 0, ""));
}
