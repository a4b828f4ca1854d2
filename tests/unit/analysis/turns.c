/* Requests that stay open for long, and waits that cannot be seen. */
#include <sys/stat.h>

#include "analysis/compensate/trace.h"
#include "analysis/edges/matching.h"
#include "jobs.h"

static struct test_process *sender, *receiver;

/* Each message has its number as its size, and is sent at 100 times that. */
static void open_pair(uint64_t messages)
{
    sender = open_rank(0, 2, 0);
    receiver = open_rank(1, 2, 0);
    for (uint64_t i = 1; i <= messages; i++)
        put_send(sender, 100 * i, 100 * i + 10, 1, 7, i, 0);
}

static void put_request(uint64_t time, unsigned type, uint32_t request)
{
    PUT_RECORD(receiver, 0, time, type, 0, (struct trace_message){request, {1, 0, 7}, 0});
}

static void put_pause(uint64_t time, uint64_t skipped)
{
    test_file(receiver)->header->control = CONTROL_EPOCH;
    tare_stream_put(test_stream(receiver, 0), time, TRACE_PAUSED, 0, "", 0);
    PUT_RECORD(receiver, 0, time, TRACE_MPI_SKIPPED, SKIPPED_RECEIVES,
               (struct trace_skipped){{1, 0, 7}, skipped});
}

/* The receive of each message ends at a time whose last two digits are its number's. */
static const struct job *expect_pairs(size_t wanted)
{
    size_t pairs = 0;

    test_process_close(sender, 10000000);
    test_process_close(receiver, 10000000);
    test_capture_log();
    const struct job *job = read_job("trace");
    EACH (edge, &job->edges) {
        if (edge->transfer.kind != OPERATION_RECEIVE || !is_known(edge->end))
            continue;
        if (edge->lacks_partner || (uint64_t)edge->end.time % 100 != edge->transfer.bytes % 100)
            ck_abort_msg("the receive at %g has message %d", edge->end.time,
                         (int)edge->transfer.bytes);
        pairs++;
    }
    ck_assert_uint_eq(pairs, wanted);
    return job;
}

static void put_receives(uint64_t first, uint64_t last)
{
    for (uint64_t i = first; i <= last; i++)
        put_receive(receiver, 200 * i + 1000, 200 * i + 1000 + i % 100, 0, 7);
}

static void put_exact_receives(uint64_t first, uint64_t last)
{
    for (uint64_t i = first; i <= last; i++) {
        put_request(200 * i + 1000, TRACE_MPI_POST, 1);
        put_request(200 * i + 1000 + i % 100, TRACE_MPI_RECEIVE, 1);
    }
}

TEST(a_receive_that_outlasts_a_pause_keeps_its_turn)
{
    open_pair(3);
    put_request(10, TRACE_MPI_POST, 5);
    put_pause(500, 1);
    put_receives(3, 3);
    put_request(5001, TRACE_MPI_RECEIVE, 5);
    expect_pairs(2);
}

TEST(of_a_row_of_receives_the_first_have_ended_in_the_pause)
{
    open_pair(5);
    for (uint32_t i = 1; i <= 3; i++)
        put_request(10 + i, TRACE_MPI_POST, 10 + i);
    put_pause(500, 1);
    put_request(1002, TRACE_MPI_RECEIVE, 12);
    put_request(1003, TRACE_MPI_RECEIVE, 13);
    put_receives(4, 5);
    expect_pairs(4);
}

/* Edges come as soon as they are known. */
static size_t place_of_receive(const struct job *job, uint64_t message)
{
    EACH (edge, &job->edges)
        if (edge->transfer.kind == OPERATION_RECEIVE && edge->transfer.bytes == message)
            return edge - job->edges.items;
    return SIZE_MAX;
}

TEST(an_overdue_receive_holds_back_no_others)
{
    open_pair(3 * OVERDUE_RECEIVES);
    test_events(receiver, 1, "5 mark another_thread");
    put_request(10, TRACE_MPI_POST, 5);
    put_exact_receives(2, 3 * OVERDUE_RECEIVES);
    put_request(9000001, TRACE_MPI_RECEIVE, 5);
    const struct job *job = expect_pairs(3 * OVERDUE_RECEIVES);
    ck_assert_uint_lt(place_of_receive(job, 2), place_of_receive(job, 1));
}

TEST(a_receive_that_is_never_waited_for_keeps_its_turn)
{
    open_pair(3);
    put_request(10, TRACE_MPI_POST, 5);
    put_exact_receives(2, 3);
    expect_pairs(2);
}

TEST(a_receive_that_has_ended_in_a_pause_is_given_up)
{
    open_pair(2 * OVERDUE_RECEIVES);
    put_request(10, TRACE_MPI_POST, 5);
    put_pause(500, 1);
    put_exact_receives(2, 2 * OVERDUE_RECEIVES);
    expect_pairs(2 * OVERDUE_RECEIVES - 1);
}

TEST(an_overdue_receive_may_still_end_in_a_pause)
{
    open_pair(2 * OVERDUE_RECEIVES);
    put_request(10, TRACE_MPI_POST, 5);
    put_request(20, TRACE_MPI_POST, 6);
    for (uint64_t i = 0; i < OVERDUE_RECEIVES; i++)
        PUT_RECORD(receiver, 0, 30, TRACE_MPI_POST, 0,
                   (struct trace_message){10 + i, {1, 0, 3}, 0});
    put_request(501, TRACE_MPI_RECEIVE, 5);
    put_pause(600, 1);
    put_exact_receives(3, 10);
    expect_pairs(9);
}

TEST(an_overdue_receive_of_another_thread_leaves_the_pairs_uncertain)
{
    open_pair(2 * OVERDUE_RECEIVES);
    PUT_RECORD(receiver, 1, 10, TRACE_MPI_POST, 0, (struct trace_message){5, {1, 0, 7}, 0});
    for (uint64_t i = 1; i < 2 * OVERDUE_RECEIVES; i++) {
        put_request(100 * i, TRACE_MPI_POST, 1);
        put_request(100 * i + 50, TRACE_MPI_RECEIVE, 1);
    }
    PUT_RECORD(receiver, 1, 9000000, TRACE_MPI_RECEIVE, 0, (struct trace_message){5, {1, 0, 7}, 0});
    test_process_close(sender, 10000000);
    test_process_close(receiver, 10000000);
    test_capture_log();
    read_job("trace");
    ck_assert_str_eq(test_log(), "");
}

static void put_call(struct test_process *process, uint64_t time, const char *name)
{
    tare_stream_begin(test_stream(process, 0), time, test_define(process, name, KIND_MPI, 0, ""));
}

static void expect_ranks(const char *rows)
{
    test_process_close(sender, 500);
    test_process_close(receiver, 500);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), rows);
}

TEST(a_collective_that_is_only_a_region_leaves_no_zero)
{
    open_pair(0);
    put_call(sender, 10, "MPI_Neighbor_alltoall");
    tare_stream_end(test_stream(sender, 0), 400, 0);
    expect_ranks("\n0,node,500,0,0,,0,0,0,0\n1,node,500,0,0,0,");
}

TEST(a_call_that_never_ends_leaves_no_zero)
{
    open_pair(0);
    put_call(sender, 10, "MPI_Recv");
    expect_ranks("\n0,node,500,,,,0,0,0,0\n1,node,500,0,0,0,");
}

TEST(a_wildcard_that_never_ends_leaves_no_zero)
{
    open_pair(2);
    PUT_RECORD(receiver, 0, 10, TRACE_MPI_POST, 0,
               (struct trace_message){5, {1, TRACE_MPI_ANY, 7}, 0});
    put_receive(receiver, 150, 210, 0, 7);
    test_capture_log();
    expect_ranks("\n1,node,500,,,,0,0,0,0\n");
}

TEST(a_probe_from_before_a_pause_takes_no_later_wait)
{
    open_pair(2);
    PUT_RECORD(receiver, 0, 110, TRACE_MPI_PROBE, 0, (struct trace_envelope){1, 0, 7});
    put_pause(120, 1);
    put_receive(receiver, 150, 210, 0, 7);
    test_capture_log();
    expect_ranks("\n1,node,500,50,,,0,0,0,1\n");
}

TEST(a_compensated_trace_still_tells_that_a_rank_cancels)
{
    struct compensation_outcome outcome;
    struct trace *trace;

    open_pair(1);
    test_define(receiver, "MPI_Cancel", KIND_MPI, 0, "");
    put_request(10, TRACE_MPI_POST, 5);
    put_receive(receiver, 70, 110, 0, 7);
    PUT_RECORD(receiver, 0, 120, TRACE_MPI_DONE, REQUEST_CANCELLED, (uint32_t){5});
    expect_ranks("\n1,node,500,30,0,0,");
    ck_assert_int_eq(mkdir("compensated", 0755), 0);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(compensate_trace(trace, "compensated", true, &outcome, &(struct estimate){0}),
                     0);
    trace_close(trace);
    expect_part(report_text("compensated", VIEW_RANKS, TABLE_CSV), "\n1,node,500,30,0,0,");
}

static void put_broadcast(struct test_process *process, uint32_t rank, uint64_t begin)
{
    put_call(process, begin, "MPI_Bcast");
    PUT_RECORD(process, 0, begin, TRACE_MPI_COLLECTIVE, REQUEST_BLOCKING | REQUEST_WHOLE,
               (struct trace_collective){.sequence = 1,
                                         .communicator = {1, rank, 2},
                                         .root = 0,
                                         .operation = COLLECTIVE_BCAST,
                                         .flow = FLOW_ONE_TO_ALL,
                                         .sent = rank ? 0 : 1 << 20,
                                         .received = rank ? 1 << 20 : 0});
    tare_stream_end(test_stream(process, 0), 400, 0);
}

TEST(a_root_that_may_have_waited_to_give_leaves_no_zero)
{
    open_pair(0);
    put_broadcast(sender, 0, 10);
    put_broadcast(receiver, 1, 300);
    expect_ranks("\n0,node,500,0,0,,0,0,0,0\n1,node,500,0,0,0,");
}
