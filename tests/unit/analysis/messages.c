/* How sends are paired with receives, and what their waits and polls add up to. */
#include "analysis/compensate/trace.h"
#include "jobs.h"

TEST(waits_traffic_and_rank_extremes_are_summed)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 100, 110, 1, 7, 8, 0);
    put_send(a, 120, 260, 1, 7, 1 << 20, 0);
    put_barrier(a, 300, 410, 0);
    put_receive(b, 60, 115, 0, 7);
    put_receive(b, 200, 270, 0, 7);
    put_barrier(b, 400, 410, 0);
    test_process_close(a, 500);
    test_process_close(b, 500);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV),
                "\n0,node,500,0,80,100,0,0,0,0\n1,node,500,40,0,0,0,0,0,0\n");
    expect_part(report_text("trace", VIEW_TRAFFIC, TABLE_CSV), "\n0,1,2,1048584,0\n");
    expect_part(report_text("trace", VIEW_RANKS, TABLE_TEXT),
                "10 ns  60 ns  110 ns        0  MPI_Barrier");
}

/* The edge of its receive. */
static struct edge only_match(void)
{
    struct edge matched = {0};

    test_capture_log();
    const struct job *job = read_job("trace");
    EACH (edge, &job->edges) {
        if (edge->transfer.kind == OPERATION_RECEIVE && !edge->lacks_partner) {
            ck_assert(!is_known(matched.end));
            matched = *edge;
        }
    }
    return matched;
}

TEST(messages_that_passed_during_a_pause_keep_later_ones_in_step)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 10, 11, 1, 7, 1, 0);
    put_send(a, 20, 21, 1, 7, 2, 0);
    PUT_RECORD(b, 0, 22, TRACE_MPI_SKIPPED, SKIPPED_RECEIVES, (struct trace_skipped){{1, 0, 7}, 1});
    put_receive(b, 25, 30, 0, 7);
    test_process_close(a, 50);
    test_process_close(b, 50);
    ck_assert_int_eq(only_match().transfer.bytes, 2);
    expect_part(test_log(), "1 of 2 messages have only one of their ends");
}

TEST(each_send_during_a_pause_takes_one_receive)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    PUT_RECORD(a, 0, 10, TRACE_MPI_SKIPPED, 0, (struct trace_skipped){{1, 1, 7}, 2});
    put_send(a, 10, 11, 1, 7, 8, 0);
    put_receive(b, 20, 25, 0, 7);
    put_receive(b, 30, 35, 0, 7);
    put_receive(b, 40, 45, 0, 7);
    test_process_close(a, 50);
    test_process_close(b, 50);
    ck_assert_double_eq(only_match().end.time, 45);
}

/* Rank 0 leaves before rank 2 comes, so it can only have waited for rank 1. */
TEST(a_member_that_leaves_early_has_waited_for_the_last_that_had_come)
{
    static const struct {
        uint64_t begin, end;
    } calls[] = {{10, 60}, {50, 110}, {100, 110}};

    for (int rank = 0; rank < 3; rank++) {
        struct test_process *process = open_rank(rank, 3, 0);
        put_collective(process, calls[rank].begin, calls[rank].end, 0, "MPI_Alltoallv",
                       COLLECTIVE_ALLTOALLV);
        test_process_close(process, 200);
    }
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV),
                "\n0,node,200,0,0,40,0,0,0,0\n1,node,200,0,0,50,0,0,0,0\n");
}

TEST(a_cancelled_send_meets_no_receive)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    test_define(a, "MPI_Cancel", KIND_MPI, 0, "");
    PUT_RECORD(a, 0, 10, TRACE_MPI_SEND, 0, (struct trace_message){5, {1, 1, 7}, 100});
    put_send(a, 20, 21, 1, 7, 2, 0);
    PUT_RECORD(a, 0, 25, TRACE_MPI_DONE, REQUEST_CANCELLED, (uint32_t){5});
    put_receive(b, 15, 30, 0, 7);
    test_process_close(a, 50);
    test_process_close(b, 50);
    expect_part(report_text("trace", VIEW_TRAFFIC, TABLE_CSV), "\n0,1,1,2,0\n");
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,50,5,");
}

TEST(a_freed_wildcard_takes_the_message_that_is_left_over)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);
    struct trace_message any = {5, {1, TRACE_MPI_ANY, TRACE_MPI_ANY}, 0};

    put_send(a, 10, 11, 1, 7, 1, 0);
    put_send(a, 40, 41, 1, 7, 2, 0);
    PUT_RECORD(b, 0, 5, TRACE_MPI_POST, 0, any);
    PUT_RECORD(b, 0, 6, TRACE_MPI_RECEIVE, REQUEST_ABANDONED, any);
    put_receive(b, 15, 45, 0, 7);
    test_process_close(a, 50);
    test_process_close(b, 50);
    expect_part(report_text("trace", VIEW_TRAFFIC, TABLE_CSV), "\n0,1,2,3,0\n");
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,50,25,");
}

TEST(a_node_is_moved_so_that_no_message_arrives_before_it_is_sent)
{
    struct test_process *a = open_rank(0, 2, 1), *b = open_rank(1, 2, 2);

    put_send(a, 100, 110, 1, 7, 8, 0);
    put_receive(b, 60, 70, 0, 7);
    test_process_close(a, 500);
    test_process_close(b, 500);
    struct edge receive = only_match();
    ck_assert_double_eq(receive.end.time, receive.partner.time + 2);
    ck_assert_double_eq(receive.start.time, 92);
}

static void put_polls(struct test_process *process, uint64_t begin, uint32_t ticks)
{
    struct trace_run *run = tare_stream_start_run(
        test_stream(process, 0), begin, test_define(process, "MPI_Test", KIND_MPI, 0, NULL));

    *run = (struct trace_run){run->name, 10, ticks};
}

static void put_in_call(struct test_process *process, uint64_t time, const char *name,
                        unsigned type)
{
    tare_stream_begin(test_stream(process, 0), time, test_define(process, name, KIND_MPI, 0, NULL));
    PUT_RECORD(process, 0, time, type, 0, (struct trace_message){1, {1, 0, 7}, 8});
    tare_stream_end(test_stream(process, 0), time, 0);
}

/* Of the polls, 100 ns come before the receive is posted, 300 wait, and 150 follow the send. */
static void write_polling_job(void)
{
    struct test_process *sender = open_rank(0, 2, 0), *receiver = open_rank(1, 2, 0);

    test_events(sender, 0, "0 mark start; 500 stall 400");
    put_send(sender, 600, 610, 1, 7, 8, 0);
    put_polls(receiver, 0, 100);
    put_in_call(receiver, 100, "MPI_Irecv", TRACE_MPI_POST);
    put_polls(receiver, 100, 200);
    put_polls(receiver, 500, 250);
    put_in_call(receiver, 900, "MPI_Wait", TRACE_MPI_RECEIVE);
    test_process_close(sender, 610);
    test_process_close(receiver, 900);
}

TEST(polls_wait_from_the_post_until_the_send)
{
    write_polling_job();
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,900,300,0,0,");
}

TEST(a_request_between_the_polls_and_their_end_leaves_them_their_wait)
{
    struct test_process *sender = open_rank(0, 2, 0), *receiver = open_rank(1, 2, 0);

    put_send(sender, 600, 610, 1, 7, 8, 0);
    put_receive(sender, 610, 620, 1, 3);
    put_in_call(receiver, 100, "MPI_Irecv", TRACE_MPI_POST);
    put_polls(receiver, 100, 200);
    PUT_RECORD(receiver, 0, 310, TRACE_MPI_SEND, 0, (struct trace_message){2, {1, 0, 3}, 8});
    tare_stream_begin(test_stream(receiver, 0), 320,
                      test_define(receiver, "MPI_Wait", KIND_MPI, 0, NULL));
    PUT_RECORD(receiver, 0, 330, TRACE_MPI_DONE, 0, (uint32_t){2});
    tare_stream_end(test_stream(receiver, 0), 330, 0);
    put_in_call(receiver, 900, "MPI_Wait", TRACE_MPI_RECEIVE);
    test_process_close(sender, 900);
    test_process_close(receiver, 900);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,900,200,0,0,");
}

TEST(compensation_shortens_a_wait_by_polls)
{
    struct estimate estimate;
    struct trace *trace;

    write_polling_job();
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(
        compensate_trace(trace, NULL, true, &(struct compensation_outcome){0}, &estimate), 0);
    ck_assert_double_eq(estimate.compensated, 600);
    trace_close(trace);
}
