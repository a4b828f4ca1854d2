/* Which job each rank belongs to, and which ranks are missing. */
#include "jobs.h"

static struct test_process *open_named(const char *job, int rank, int ranks)
{
    struct test_process *process = open_rank(rank, ranks, 0);

    tare_file_property(test_file(process), TRACE_MPI_JOB, job);
    return process;
}

TEST(missing_ranks_are_listed_as_ranges)
{
    struct trace *trace;

    test_process_close(open_rank(1, 8, 0), 10);
    test_process_close(open_rank(4, 8, 0), 10);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_TEXT), " 2        3            8\n");
    test_capture_log();
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    trace_give_notices(trace, tare_log);
    expect_part(test_log(), "ranks 0, 2-3, 5-7 of 8 are not in the trace");
    trace_close(trace);
}

TEST(a_wait_for_a_missing_rank_is_absent_and_not_zero)
{
    struct test_process *process = open_rank(0, 2, 0);

    put_receive(process, 10, 50, 1, 0);
    put_barrier(process, 60, 90, 0);
    test_process_close(process, 100);
    expect_part(report_text("trace", VIEW_RANKS, TABLE_CSV), "\n0,node,100,,0,,0,0,0,0\n");
}

TEST(messages_stay_in_their_job)
{
    struct test_process *ranks[] = {open_named("a", 0, 2), open_named("b", 1, 2),
                                    open_named("b", 0, 2), open_named("a", 1, 2)};

    put_send(ranks[0], 30, 31, 1, 0, 8, 0);
    put_receive(ranks[1], 10, 90, 0, 0);
    put_send(ranks[2], 80, 81, 1, 0, 8, 0);
    put_receive(ranks[3], 25, 90, 0, 0);
    for (int i = 0; i < 4; i++)
        test_process_close(ranks[i], 100);
    const char *text = report_text("trace", VIEW_RANKS, TABLE_CSV);
    expect_part(text, "\n1,node,100,70,");
    expect_part(text, "\n1,node,100,5,");
}
