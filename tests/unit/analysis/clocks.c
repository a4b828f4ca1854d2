/* Clocks of several nodes, aligned by the program's own messages. */
#include <math.h>

#include "jobs.h"

#define SECOND 1e9

enum {
    LATENCY = 1000,
    ROUNDS = 10
};

/* A rank whose real time is wrong by `offset`, and whose clock gains `drift`. */
struct node {
    struct test_process *process;
    int rank;
    double drift;
};

static struct node open_node(int rank, int ranks, double offset, double drift)
{
    struct trace_header header = {.rank = rank,
                                  .ranks = ranks,
                                  .clock_domain = 1 + rank,
                                  .realtime_ns = (uint64_t)(100 * SECOND + offset)};

    return (struct node){test_process_open("trace", header), rank, drift};
}

static uint64_t read_clock(struct node node, double time)
{
    return llround(time * (1 + node.drift));
}

static void pass(struct node from, struct node to, double time)
{
    put_send(from.process, read_clock(from, time), read_clock(from, time + 10), to.rank, 0, 8, 0);
    put_receive(to.process, read_clock(to, time), read_clock(to, time + LATENCY), from.rank, 0);
}

static void exchange(struct node a, struct node b, double time)
{
    pass(a, b, time);
    pass(b, a, time + 2 * LATENCY);
}

static void close_node(struct node node)
{
    test_process_close(node.process, read_clock(node, (ROUNDS + 1) * SECOND));
}

/* Every rank started at the same moment, so its start is its error. */
static void expect_aligned(int rank, double drift, uint64_t uncertainty_max)
{
    struct exchange exchange = {0};
    struct trace *trace;

    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(exchange_read(&exchange, trace), 0);
    const struct trace_process *process = &trace->processes.items[rank];
    ck_assert_uint_le(llabs(process->start - trace->processes.items[0].start),
                      process->clock_uncertainty_ns);
    ck_assert_uint_le(process->clock_uncertainty_ns, uncertainty_max);
    ck_assert_double_eq_tol(process->clock_drift, drift, 1e-6);
    EACH (message, &exchange.messages)
        ck_assert_int_le(message->sent.time, message->received.time);
    exchange_free(&exchange);
    trace_close(trace);
}

TEST(messages_both_ways_give_offset_and_drift)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, -3 * SECOND, 50e-6);

    for (int i = 1; i <= ROUNDS; i++)
        exchange(a, b, i * SECOND);
    close_node(a);
    close_node(b);
    expect_aligned(1, 50e-6, 2 * LATENCY);
}

TEST(a_node_is_aligned_through_another)
{
    struct node a = open_node(0, 3, 0, 0), b = open_node(1, 3, 7 * SECOND, -20e-6),
                c = open_node(2, 3, -2 * SECOND, 80e-6);

    for (int i = 1; i <= ROUNDS; i++) {
        exchange(a, b, i * SECOND);
        exchange(b, c, (i + 0.5) * SECOND);
    }
    close_node(a);
    close_node(b);
    close_node(c);
    expect_aligned(2, 80e-6, 10 * LATENCY);
}

TEST(threads_that_take_turns_on_an_envelope_align_nodes)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, SECOND, 0);

    for (int i = 1; i <= ROUNDS; i++) {
        uint64_t time = (uint64_t)(i * SECOND);
        put_send(a.process, time, time + 10, b.rank, 0, 8, 0);
        put_receive_on(b.process, i % 2, time, time + LATENCY, a.rank, 0);
        pass(b, a, i * SECOND + 2 * LATENCY);
    }
    close_node(a);
    close_node(b);
    expect_aligned(1, 0, 2 * LATENCY);
}

/* The thread that calls second takes the first message, and ends long before the second is sent. */
TEST(threads_that_race_for_an_envelope_move_no_clock)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, SECOND, 0);
    uint64_t first = (uint64_t)((ROUNDS + 0.2) * SECOND),
             second = (uint64_t)((ROUNDS + 0.4) * SECOND);
    struct exchange messages = {0};
    struct trace *trace;

    for (int i = 1; i <= ROUNDS; i++)
        exchange(a, b, i * SECOND);
    put_send(a.process, first, first + 10, b.rank, 1, 8, 0);
    put_send(a.process, second, second + 10, b.rank, 1, 8, 0);
    put_receive_on(b.process, 0, first, second + LATENCY, a.rank, 1);
    put_receive_on(b.process, 1, first + 10, first + LATENCY, a.rank, 1);
    close_node(a);
    close_node(b);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(exchange_read(&messages, trace), 0);
    ck_assert_int_le(llabs(trace->processes.items[1].start - trace->processes.items[0].start),
                     LATENCY);
    exchange_free(&messages);
    trace_close(trace);
}

TEST(barriers_alone_align_nodes)
{
    struct node nodes[] = {open_node(0, 2, 0, 0), open_node(1, 2, SECOND, 30e-6)};

    for (int rank = 0; rank < 2; rank++) {
        for (int i = 1; i <= ROUNDS; i++)
            put_barrier(nodes[rank].process, read_clock(nodes[rank], i * SECOND),
                        read_clock(nodes[rank], i * SECOND + LATENCY), i);
        close_node(nodes[rank]);
    }
    expect_aligned(1, 30e-6, 2 * LATENCY);
}

TEST(a_rank_that_is_always_late_leaves_the_whole_wait)
{
    struct node nodes[] = {open_node(0, 2, 0, 0), open_node(1, 2, SECOND, 0)};

    for (int rank = 0; rank < 2; rank++) {
        for (int i = 1; i <= ROUNDS; i++)
            put_barrier(nodes[rank].process, (uint64_t)((i + 0.5 * rank) * SECOND),
                        (uint64_t)((i + 0.5) * SECOND) + LATENCY, i);
        close_node(nodes[rank]);
    }
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV),
                "\n0,node,11000000000,0,0,5000000000,");
}

TEST(a_sync_without_an_uncertainty_is_no_measurement)
{
    struct trace_header header = {.rank = 1, .ranks = 2, .clock_domain = 2, .sync_count = 1};

    test_process_close(open_rank(0, 2, 1), 10);
    test_process_close(test_process_open("trace", header), 10);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,10,,,,,,\n");
}

TEST(messages_one_way_leave_the_offset_unknown)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, 0, 0);

    pass(a, b, SECOND);
    close_node(a);
    close_node(b);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,11000000000,,,,,,\n");
}
