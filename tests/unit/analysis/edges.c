/* What an edge says beyond the sums of a report. */
#include "analysis/edges/polls.h"
#include "analysis/edges/teams.h"
#include "format/openmp.h"
#include "jobs.h"

TEST(a_collective_wait_names_the_last_member_and_the_call)
{
    for (int rank = 0; rank < 3; rank++) {
        struct test_process *process = open_rank(rank, 3, 0);
        put_barrier(process, (uint64_t[]){10, 70, 40}[rank], 80, 0);
        test_process_close(process, 90);
    }
    const struct job *job = read_job("trace");
    ck_assert_uint_eq(job->edges.count, 3);
    EACH (edge, &job->edges) {
        ck_assert_uint_eq(thread_of(edge->partner), 1);
        ck_assert_double_eq(edge->lost, 70 - edge->start.time);
        ck_assert_str_eq(job->trace->names.items[edge->name].text, "MPI_Barrier");
    }
}

TEST(a_small_send_needs_its_receive_only_after_a_clear_wait)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 100, 300, 1, 0, 8, 0);
    put_receive(b, 200, 400, 0, 0);
    put_send(a, 1000, 50100, 1, 0, 8, 0);
    put_receive(b, 50000, 50200, 0, 0);
    test_process_close(a, 60000);
    test_process_close(b, 60000);
    const struct job *job = read_job("trace");
    ck_assert_uint_eq(job->edges.count, 4);
    EACH (edge, &job->edges)
        ck_assert_int_eq(edge->is_bound,
                         edge->cause == WAIT_LATE_SENDER || edge->start.time == 1000);
}

static void keep_barrier(void *edges, const struct edge *edge)
{
    if (edge->cause == WAIT_BARRIER)
        ((struct edge *)edges)[thread_of(edge->end)] = *edge;
}

static void add_to_teams(void *teams, const struct trace_event *event)
{
    teams_add(teams, event);
}

TEST(a_barrier_loses_time_until_its_last_member_comes)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct edge edges[2] = {0};
    struct trace *trace;

    put_member(process, 0, 7, 0, 10, NULL, 110, 320);
    put_member(process, 1, 7, 0, 15, NULL, 315, 320);
    test_process_close(process, 400);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    enum team_role *roles = team_roles(trace);
    struct teams teams = {.trace = trace,
                          .roles = roles,
                          .consumer = &(struct edge_consumer){edges, .edge = keep_barrier}};
    ck_assert_int_eq(trace_pass(trace_read(trace, EVERYTHING), add_to_teams, &teams), 0);
    ck_assert(edges[0].lost == 205 && edges[0].waited == 210 && thread_of(edges[0].partner) == 1);
    ck_assert(edges[1].lost == 0 && edges[1].waited == 5 && edges[1].is_last);
    teams_free(&teams);
    free(roles);
    trace_close(trace);
}

TEST(endless_polls_take_bounded_memory_and_keep_their_sum)
{
    struct poll_history polls = {0};

    for (int64_t i = 0; i < 1000000; i++)
        polls_add(&polls, 100 * i, point_at(100 * (double)i + 30, 0, 1 + i));
    ck_assert_uint_le(polls.runs.capacity, 4096);
    ck_assert_double_eq(polls_between(&polls, 0, 1e8), 3e7);
    ck_assert_double_eq_tol(polls_between(&polls, 2e7, 7e7), 1.5e7, 100);
    free(polls.runs.items);
}

TEST(a_barrier_that_a_member_never_reaches_is_an_estimate)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct tare_stream *stream = test_stream(process, 1);

    put_member(process, 0, 7, 0, 10, NULL, 110, 320);
    tare_stream_begin(stream, 15, test_define(process, OPENMP_IMPLICIT_TASK, KIND_OMP, 0, ""));
    PUT_RECORD(process, 1, 15, OPENMP_MEMBER, 0, (struct openmp_member){7, 2, 1});
    tare_stream_end(stream, 300, 0);
    test_process_close(process, 400);
    expect_part(
        report_text("trace", VIEW_OPENMP, TABLE_JSON),
        "\"wait_ns\": 210, \"imbalance_ns\": 0, \"imbalance_percent\": 0, \"estimated\": 1");
}
