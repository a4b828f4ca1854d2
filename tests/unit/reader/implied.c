/* Records that stand for several events. */
#include "describe.h"
#include "format/teams.h"

static struct test_process *process;
static struct tare_stream teams;

static void put_op(enum trace_op op, uint32_t value)
{
    struct tare_stream *stream = test_stream(process, 0);

    stream_publish(stream, stream_op_word(op, value), 1);
    if (op == OP_FOLLOW)
        stream->last += value;
}

static uint64_t team(uint32_t count)
{
    return (uint64_t)teams.number << TEAM_LOG_SHIFT | count;
}

/* A `join` of 0 is none. */
static void log_team(uint32_t count, const char *task, uint64_t fork, uint64_t join)
{
    if (!stream_has_room(&teams))
        tare_stream_renew(&teams, 0);
    team_log_fork(&teams, team(count), test_name(process, task), test_name(process, "barrier"),
                  fork);
    if (join)
        team_log_join(&teams, join);
}

/* It idles from time 1, and knows its master. */
static void start_worker(void)
{
    process = test_process_open("trace", (struct trace_header){.features = FEATURE_STEPS});
    team_log_open(&teams, test_file(process), 0);
    struct openmp_member member = {team(0), 2, 1};
    test_events(process, 0, "1 begin idle");
    tare_stream_put(test_stream(process, 0), 1, OPENMP_MEMBER, 0, &member, sizeof member);
}

static void follow(uint64_t start, uint64_t arrival)
{
    struct tare_stream *stream = test_stream(process, 0);

    put_op(OP_FOLLOW, start - stream->last);
    tare_stream_begin(stream, arrival, NAME_FOLLOWED);
}

static void finish(uint64_t end)
{
    tare_stream_close(&teams);
    test_process_close(process, end);
}

/* The first 8 bytes of the last record of a type. */
static uint64_t last_payload(unsigned type)
{
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read_thread(trace, 0, TRACE_TYPE(type));
    struct trace_event event;
    uint64_t last = 0;

    while (trace_next(cursor, &event) == 1)
        memcpy(&last, event.payload, sizeof last);
    trace_cursor_close(cursor);
    trace_close(trace);
    return last;
}

TEST(a_worker_gets_names_and_joins_from_its_masters_log)
{
    start_worker();
    log_team(1, "a", 10, 20);
    follow(11, 15);
    put_op(OP_LEAVE, test_name(process, "idle"));
    for (uint32_t count = 2; count < 2000; count++) /* that it sits out, over several chunks */
        log_team(count, "other", 20 + count, 20 + count);
    log_team(2500, "b", 3000, 3010);
    follow(3001, 3005);
    put_op(OP_ARRIVAL, 3);
    finish(4000);
    ck_assert_str_eq(
        describe_trace(),
        "1 begin idle; 1 type16; 11 end idle; 11 begin a; 11 type16; 15 begin barrier; "
        "20 end barrier; 20 end a; 20 begin idle; 3001 end idle; 3001 begin b; 3001 type16; "
        "3005 begin barrier; 3005 type17; 3010 end barrier; 3010 end b");
    ck_assert_uint_eq(last_payload(OPENMP_MEMBER), team(2500));
    ck_assert_uint_eq(last_payload(OPENMP_ARRIVAL), team(2500));
}

TEST(a_team_that_was_killed_is_unfinished)
{
    start_worker();
    log_team(1, "a", 10, 0);
    follow(11, 15);
    finish(0);
    ck_assert_str_eq(describe_trace(),
                     "1 begin idle; 1 type16; 11 end idle; 11 begin a; 11 type16; "
                     "15 begin barrier; 15 end barrier !2; 15 end a !2");
}

TEST(a_team_that_is_not_in_the_log_is_not_taken_for_the_next)
{
    start_worker();
    follow(5, 6);
    put_op(OP_LEAVE, test_name(process, "idle"));
    log_team(2, "a", 10, 20);
    follow(11, 15);
    finish(30);
    ck_assert_str_eq(
        describe_trace(),
        "1 begin idle; 1 type16; 5 end idle; 5 begin (name lost); 6 begin (name lost); "
        "6 end (name lost) !2; 6 end (name lost) !2; 6 begin idle; 11 end idle; 11 begin a; "
        "11 type16; 15 begin barrier; 20 end barrier; 20 end a");
}

TEST(a_blocking_call_is_read_with_its_caller_and_its_completions)
{
    struct trace_message send = {1, {1, 2, 3}, 8}, receive = {2, {1, 2, 3}, 16};

    process = test_process_open("trace", (struct trace_header){0});
    struct tare_stream *stream = test_stream(process, 0);
    for (uint64_t time = 10; time <= 20; time += 10) { /* the second has repeats */
        tare_stream_begin(stream, time,
                          test_define(process, "MPI_Sendrecv main a.c:7", KIND_MPI, 0, NULL));
        tare_stream_put(stream, time, TRACE_MPI_SEND, REQUEST_BLOCKING | REQUEST_WHOLE, &send,
                        sizeof send);
        tare_stream_put(stream, time, TRACE_MPI_RECEIVE, REQUEST_BLOCKING | REQUEST_WHOLE, &receive,
                        sizeof receive);
        tare_stream_end(stream, time + 5, 0);
    }
    test_process_close(process, 30);
    ck_assert_str_eq(
        describe_trace(),
        "10 begin MPI_Sendrecv; 10 caller MPI_Sendrecv main a.c:7; 10 type24 !1; 10 type25 !1; "
        "15 type27 !1; 15 type26 !1; 15 end MPI_Sendrecv; "
        "20 begin MPI_Sendrecv; 20 caller MPI_Sendrecv main a.c:7; 20 type24 !1; 20 type25 !1; "
        "25 type27 !1; 25 type26 !1; 25 end MPI_Sendrecv");
}

TEST(runs_lie_end_to_end_and_a_follower_waits_until_they_are_whole)
{
    struct trace *trace;

    process = test_process_open("trace", (struct trace_header){0});
    test_events(process, 0, "1 mark m");
    struct trace_run *first =
        tare_stream_start_run(test_stream(process, 0), 10, test_name(process, "a"));
    *first = (struct trace_run){first->name, 2, 5};
    ck_assert_int_eq(trace_follow("trace", &trace), 0);
    struct trace_cursor *cursor = trace_read_thread(trace, 0, ALL_TYPES);
    ck_assert_str_eq(describe_events(trace, cursor), "1 mark m");

    struct trace_run *second =
        tare_stream_start_run(test_stream(process, 0), 10, test_name(process, "b"));
    *first = (struct trace_run){first->name, 7, 20};
    *second = (struct trace_run){second->name, 4, 3};
    ck_assert_str_eq(describe_trace(),
                     "1 mark m; 10 begin a; 30 type34; 30 end a; 30 begin b; 33 type34; 33 end b");
    ck_assert_uint_eq(last_payload(TRACE_CALLS), 4);

    ck_assert_ptr_nonnull(tare_stream_start_run(test_stream(process, 0), 40, first->name));
    ck_assert_int_eq(trace_refresh(trace), 0);
    ck_assert_str_eq(describe_events(trace, cursor),
                     "10 begin a; 30 type34; 30 end a; 30 begin b; 33 type34; 33 end b");
    trace_cursor_close(cursor);
    trace_close(trace);
    test_process_close(process, 50);
}
