#include "format/steps.h"
#include "describe.h"
#include "format/stream.h"

static struct test_process *process;

static void put_word(uint32_t word, uint32_t delta)
{
    struct tare_stream *stream = test_stream(process, 0);

    stream_publish(stream, word, 1);
    stream->last += delta;
}

static void put_step(enum team_step step, const char *name, uint32_t delta)
{
    put_word(step_word(step, test_name(process, name), delta), delta);
}

/* Up to the last barrier of team 7, in the long form. */
static void start_as_member(uint16_t index)
{
    struct openmp_member member = {7, 2, index};

    process = test_process_open("trace", (struct trace_header){.features = FEATURE_STEPS});
    test_events(process, 0, "1 begin outer; 2 begin task");
    tare_stream_put(test_stream(process, 0), 2, OPENMP_MEMBER, 0, &member, sizeof member);
    test_events(process, 0, "3 begin barrier");
}

static void expect_payload(unsigned type, const void *wanted, size_t size)
{
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read_thread(trace, 0, TRACE_TYPE(type));
    struct trace_event event;
    char last[sizeof(struct openmp_member)] = "";

    while (trace_next(cursor, &event) == 1) {
        ck_assert_uint_eq(event.payload_size, size);
        memcpy(last, event.payload, size);
    }
    ck_assert_int_eq(memcmp(last, wanted, size), 0);
    trace_cursor_close(cursor);
    trace_close(trace);
}

TEST(a_masters_steps_give_its_events)
{
    start_as_member(0);
    put_step(STEP_JOIN, "outer", 1);
    put_step(STEP_FORK, "next", 1);
    put_step(STEP_START, "part", 32767);
    test_events(process, 0, "40000 begin barrier");
    put_step(STEP_JOIN, "next", 0);
    test_process_close(process, 50000);
    const char *events = describe_trace();
    ck_assert_str_eq(events, "1 begin outer; 2 begin task; 2 type16; 3 begin barrier; "
                             "4 end barrier; 4 end task; 4 end outer; 5 begin next; 5 type19; "
                             "32772 begin part; 32772 type16; 40000 begin barrier; "
                             "40000 end barrier; 40000 end part; 40000 end next");
    expect_payload(OPENMP_FORK, &(uint64_t){8}, sizeof(uint64_t));
    expect_payload(OPENMP_MEMBER, &(struct openmp_member){8, 2, 0}, sizeof(struct openmp_member));
}

TEST(a_workers_steps_give_its_events)
{
    start_as_member(1);
    put_step(STEP_IDLE, "idle", 1);
    put_step(STEP_START, "part", 1);
    test_events(process, 0, "6 end; 7 end");
    test_process_close(process, 9);
    const char *events = describe_trace();
    ck_assert_str_eq(events, "1 begin outer; 2 begin task; 2 type16; 3 begin barrier; "
                             "4 end barrier; 4 end task; 4 begin idle; 5 end idle; 5 begin part; "
                             "5 type16; 6 end part; 7 end outer");
    expect_payload(OPENMP_MEMBER, &(struct openmp_member){8, 2, 1}, sizeof(struct openmp_member));
}

TEST(without_the_feature_the_same_word_is_a_late_end)
{
    process = test_process_open("trace", (struct trace_header){0});
    test_events(process, 0, "1 begin a");
    put_word(WORD_END | 600000000, 600000000);
    test_process_close(process, 700000000);
    const char *events = describe_trace();
    ck_assert_str_eq(events, "1 begin a; 600000001 end a");
}

/* One more bit in an end's delta would make its word that of a step. */
TEST(an_end_after_a_long_time_is_not_taken_for_a_step)
{
    process = test_process_open("trace", (struct trace_header){.features = FEATURE_STEPS});
    test_events(process, 0, "0 begin a; 0 begin b; %d end; %d end", (1 << 29) - 1, (1 << 30) - 1);
    test_process_close(process, 1 << 30);
    const char *events = describe_trace();
    ck_assert_str_eq(events, "0 begin a; 0 begin b; 536870911 end b; 1073741823 end a");
}
