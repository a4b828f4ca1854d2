/* Clocks of several nodes, aligned by the program's own messages. */
#include <math.h>

#include "analysis/output/destination.h"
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
static uint64_t error_of(const struct job *job, int rank)
{
    const struct trace_process *processes = job->trace->processes.items;

    return llabs(clocks_time(&job->clocks, rank, processes[rank].start) -
                 clocks_time(&job->clocks, 0, processes[0].start));
}

static size_t count_reversed(const struct job *job)
{
    size_t count = 0;

    ck_assert(job->edges.count);
    EACH (edge, &job->edges)
        if (edge->transfer.kind == OPERATION_RECEIVE && edge->partner.time > edge->end.time)
            count++;
    return count;
}

static void expect_aligned(int rank, double drift, uint64_t uncertainty_max)
{
    const struct job *job = read_job("trace");

    ck_assert_uint_le(error_of(job, rank), job->clocks.facts[rank].uncertainty_ns);
    ck_assert_uint_le(job->clocks.facts[rank].uncertainty_ns, uncertainty_max);
    ck_assert_double_eq_tol(job->clocks.facts[rank].drift, drift, 1e-6);
    ck_assert_uint_eq(count_reversed(job), 0);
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
    struct node a = open_node(0, 3, 0, 0);
    struct node b = open_node(1, 3, 7 * SECOND, -20e-6);
    struct node c = open_node(2, 3, -2 * SECOND, 80e-6);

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
    uint64_t first = (uint64_t)((ROUNDS + 0.2) * SECOND);
    uint64_t second = (uint64_t)((ROUNDS + 0.4) * SECOND);

    for (int i = 1; i <= ROUNDS; i++)
        exchange(a, b, i * SECOND);
    put_send(a.process, first, first + 10, b.rank, 1, 8, 0);
    put_send(a.process, second, second + 10, b.rank, 1, 8, 0);
    put_receive_on(b.process, 0, first, second + LATENCY, a.rank, 1);
    put_receive_on(b.process, 1, first + 10, first + LATENCY, a.rank, 1);
    close_node(a);
    close_node(b);
    ck_assert_uint_le(error_of(read_job("trace"), 1), LATENCY);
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

/* The barriers allow any offset within the wait, and the drift adds up to several times that. */
TEST(a_rank_that_is_always_late_is_aligned_though_its_clock_drifts)
{
    static const double drifts[] = {100e-6, -100e-6};

    for (size_t run = 0; run < COUNT_OF(drifts); run++) {
        struct node nodes[] = {open_node(0, 2, 0, 0), open_node(1, 2, SECOND, drifts[run])};
        for (int rank = 0; rank < 2; rank++) {
            struct node node = nodes[rank];
            int wait = rank ? 0 : 200 * LATENCY;
            for (int i = 1; i <= ROUNDS; i++)
                put_barrier(node.process, read_clock(node, i * SECOND - wait),
                            read_clock(node, i * SECOND + LATENCY), i);
            close_node(node);
        }
        ck_assert_uint_le(error_of(read_job("trace"), 1), LATENCY);
        remove_tree("trace");
    }
}

TEST(a_sync_without_an_uncertainty_is_no_measurement)
{
    struct trace_header header = {.rank = 1, .ranks = 2, .clock_domain = 2, .sync_count = 1};

    test_process_close(open_rank(0, 2, 1), 10);
    test_process_close(test_process_open("trace", header), 10);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,10,,,,,,,0\n");
}

TEST(messages_one_way_leave_the_offset_unknown)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, 0, 0);

    pass(a, b, SECOND);
    close_node(a);
    close_node(b);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n1,node,11000000000,,,,,,,0\n");
}

/* Its clock is up to `error` ahead or behind, in four waves, while messages pass every ms. */
static void write_wandering_job(double error)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, SECOND, 0);

    for (int i = 1; i < 1000 * ROUNDS; i++) {
        uint64_t time = 1000000 * (uint64_t)i;
        uint64_t late = time + llround(error * sin(8 * M_PI * i / (1000 * ROUNDS)));
        put_send(a.process, time, time + 10, 1, 0, 8, 0);
        put_receive(b.process, late, late + 10 * LATENCY, 0, 0);
        put_send(b.process, late + 10 * LATENCY, late + 10 * LATENCY + 10, 0, 0, 8, 0);
        put_receive(a.process, time + 10, time + 20 * LATENCY, 1, 0);
    }
    close_node(a);
    close_node(b);
}

TEST(a_clock_that_wanders_is_followed_piece_by_piece)
{
    write_wandering_job(40 * LATENCY);
    test_capture_log();
    ck_assert_uint_eq(count_reversed(read_job("trace")), 0);
    expect_part(test_log(), "wander");
    ck_assert_int_eq(test_log_lines(), 1);
}

TEST(what_cannot_be_repaired_is_counted)
{
    write_wandering_job(400 * LATENCY);
    test_capture_log();
    const struct job *job = read_job("trace");
    OWNED *notice =
        text_of("tare: %zu receives or collectives still seem to end before", count_reversed(job));
    expect_part(test_log(), notice);
    ck_assert_uint_le(job->readings, 3);
    EACH (edge, &job->edges)
        if (edge->lost > edge->end.time - edge->since)
            ck_abort_msg("a wait of %g ns is longer than its call", edge->lost);
}

TEST(aligning_leaves_the_trace_as_it_is)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, 3 * SECOND, 50e-6);

    for (int i = 1; i <= ROUNDS; i++)
        exchange(a, b, i * SECOND);
    close_node(a);
    close_node(b);
    ck_assert_int_eq(read_job("trace")->trace->processes.items[1].start, 3 * SECOND);
    OWNED *alone = text_of("%s", report_text("trace", VIEW_THREADS, TABLE_CSV));
    expect_part(report_text("trace", VIEW_THREADS | VIEW_RANKS, TABLE_CSV), alone);
}

/* One receive has got another message than its turn says, which is sent 60 ms after it ends. */
TEST(one_wrong_pair_moves_no_clock)
{
    struct node a = open_node(0, 2, 0, 0), b = open_node(1, 2, SECOND, 0);
    uint64_t time = (uint64_t)((ROUNDS + 0.5) * SECOND);

    for (int i = 1; i <= ROUNDS; i++)
        exchange(a, b, i * SECOND);
    put_send(a.process, time + 60000000, time + 60000010, b.rank, 1, 8, 0);
    put_receive(b.process, time - 10, time, a.rank, 1);
    close_node(a);
    close_node(b);
    test_capture_log();
    const struct job *job = read_job("trace");
    ck_assert_uint_le(error_of(job, 1), LATENCY);
    ck_assert_uint_eq(count_reversed(job), 1);
    expect_part(test_log(), "tare: 1 receives or collectives still seem");
}

TEST(nodes_with_more_partners_than_are_kept_end_in_order)
{
    struct node nodes[40];
    int count = COUNT_OF(nodes), turn = 0;

    for (int i = 0; i < count; i++)
        nodes[i] = open_node(i, count, i % 7 * SECOND, (i % 5 - 2) * 20e-6);
    for (int round = 0; round < 3; round++)
        for (int a = 0; a < count; a++)
            for (int b = a + 1; b < count; b++)
                exchange(nodes[a], nodes[b], ++turn * 4e6);
    for (int i = 0; i < count; i++)
        close_node(nodes[i]);
    expect_aligned(count - 1, 80e-6, 4 * LATENCY);
}
