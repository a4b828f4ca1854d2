/* Who is charged for a wait, with times that can be followed by hand. */
#include "jobs.h"

static void work(struct test_process *rank, const char *name, uint64_t begin, uint64_t end)
{
    test_events(rank, 0, "%lu begin %s; %lu end", begin, name, end);
}

TEST(work_that_both_did_is_not_charged_though_the_other_waited_meanwhile)
{
    struct test_process *fast = open_rank(0, 2, 0), *slow = open_rank(1, 2, 0);

    work(fast, "usual", 0, 100);
    put_barrier(fast, 100, 130, 0);
    work(slow, "extra", 0, 30);
    work(slow, "usual", 30, 130);
    put_barrier(slow, 130, 130, 0);
    test_process_close(fast, 131);
    test_process_close(slow, 130);
    ck_assert_str_eq(causes_text(),
                     "1,0,extra,30,30\n1,0,usual,0,100\n0,0,(outside any region),0,1\n");
}

/* Each rank is kept waiting a step after the one before it, when that is back at its usual work. */
TEST(a_delay_that_runs_down_a_chain_is_charged_to_its_start)
{
    enum {
        RANKS = 8
    };

    for (int number = 0; number < RANKS; number++) {
        struct test_process *rank = open_rank(number, RANKS, 0);
        uint64_t now = number ? 0 : 40;
        if (!number)
            work(rank, "extra", 0, now);
        for (int step = 0; step < RANKS; step++) {
            work(rank, "usual", now, now + 100);
            now += 100;
            if (number + 1 < RANKS)
                put_send(rank, now, now, number + 1, 0, 8, SEND_BUFFERED);
            uint64_t end = step == number - 1 ? now + 40 : now;
            if (number)
                put_receive(rank, now, end, number - 1, 0);
            now = end;
        }
        test_process_close(rank, now + (number == RANKS - 1));
    }
    const char *rows = causes_text();
    ck_assert_msg(strncmp(rows, "0,0,extra,280,40\n", 17) == 0, "%s", rows);
    for (const char *row = rows; (row = strstr(row + 1, "usual,"));)
        ck_assert_int_eq(row[strlen("usual,")], '0');
}

/* Two ranks wait 30 for "early". After the barrier, one waits 60 for "a", and one for that one. */
TEST(no_cost_is_passed_to_a_wait_from_before_the_two_were_in_step)
{
    struct test_process *first = open_rank(0, 3, 0);
    struct test_process *second = open_rank(1, 3, 0);
    struct test_process *third = open_rank(2, 3, 0);

    work(first, "early", 0, 30);
    put_barrier(first, 30, 30, 0);
    put_barrier(second, 0, 30, 0);
    put_barrier(third, 0, 30, 0);
    work(first, "a", 30, 90);
    put_send(first, 90, 90, 1, 0, 8, SEND_BUFFERED);
    put_receive(second, 30, 90, 0, 0);
    work(second, "b", 90, 110);
    put_send(second, 110, 110, 2, 0, 8, SEND_BUFFERED);
    put_receive(third, 30, 110, 1, 0);
    work(third, "c", 110, 115);
    test_process_close(first, 90);
    test_process_close(second, 110);
    test_process_close(third, 115);
    ck_assert_str_eq(causes_text(), "0,0,a,120,60\n0,0,early,60,30\n1,0,b,20,20\n2,0,c,0,5\n");
}

TEST(a_wait_is_divided_between_the_partners_work_and_its_own_wait)
{
    struct test_process *first = open_rank(0, 3, 0);
    struct test_process *second = open_rank(1, 3, 0);
    struct test_process *third = open_rank(2, 3, 0);

    work(first, "a", 0, 60);
    put_send(first, 60, 60, 1, 0, 8, SEND_BUFFERED);
    put_receive(second, 0, 60, 0, 0);
    work(second, "b", 60, 80);
    put_send(second, 80, 80, 2, 0, 8, SEND_BUFFERED);
    put_receive(third, 0, 80, 1, 0);
    work(third, "c", 80, 85);
    test_process_close(first, 60);
    test_process_close(second, 80);
    test_process_close(third, 85);
    ck_assert_str_eq(causes_text(), "0,0,a,120,60\n1,0,b,20,20\n2,0,c,0,5\n");
}

TEST(the_slow_rank_of_one_step_is_not_charged_for_the_next)
{
    static const char *const names[] = {"a", "b", "c"};

    for (int number = 0; number < 3; number++) {
        struct test_process *rank = open_rank(number, 3, 0);
        for (int step = 0, now = 0; step < 3; step++) {
            int extra = 10 * (step + 1), own = step == number ? extra : 0;
            if (own)
                work(rank, names[step], now, now + own);
            work(rank, "usual", now + own, now + own + 50);
            put_barrier(rank, now + own + 50, now + extra + 50, step);
            now += extra + 50;
        }
        test_process_close(rank, 211);
    }
    expect_part(causes_text(), "2,0,c,60,30\n1,0,b,40,20\n0,0,a,20,10\n");
}

TEST(those_who_take_turns_are_each_charged_their_own_work)
{
    struct test_process *ping = open_rank(0, 2, 0), *pong = open_rank(1, 2, 0);

    for (int now = 0; now < 5000; now += 50) {
        work(ping, "a", now, now + 30);
        put_send(ping, now + 30, now + 30, 1, 0, 8, SEND_BUFFERED);
        put_receive(ping, now + 30, now + 50, 1, 0);
        put_receive(pong, now, now + 30, 0, 0);
        work(pong, "b", now + 30, now + 50);
        put_send(pong, now + 50, now + 50, 0, 0, 8, SEND_BUFFERED);
    }
    test_process_close(ping, 5000);
    test_process_close(pong, 5001);
    ck_assert_str_eq(causes_text(),
                     "0,0,a,3000,3000\n1,0,b,2000,2000\n1,0,(outside any region),0,1\n");
}

TEST(work_outside_regions_is_placed_by_the_call_after_it)
{
    struct test_process *sender = open_rank(0, 2, 0), *receiver = open_rank(1, 2, 0);

    put_send(sender, 70, 70, 1, 0, 8, SEND_BUFFERED);
    put_receive(receiver, 20, 70, 0, 0);
    test_process_close(sender, 70);
    test_process_close(receiver, 75);
    ck_assert_str_eq(causes_text(), "0,0,before MPI_Send,50,70\n1,0,(outside any region),0,5\n");
}

TEST(idle_workers_are_charged_to_the_serial_work_of_their_master)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    work(process, "setup", 0, 100);
    put_member(process, 0, 1, 100, 100, "100 begin loop; 150 end", 150, 171);
    put_member(process, 1, 1, 100, 100, "100 begin loop; 170 end", 170, 171);
    work(process, "output", 171, 201);
    test_process_close(process, 201);
    ck_assert_str_eq(causes_text(),
                     ",0,setup,100,100\n,0,output,30,30\n,1,loop,20,70\n,0,omp:barrier,0,1\n");
}

TEST(idle_workers_of_a_waiting_rank_are_charged_to_the_late_one)
{
    struct test_process *hybrid = open_rank(0, 2, 0), *late = open_rank(1, 2, 0);

    put_member(hybrid, 0, 1, 0, 0, "0 begin loop; 50 end", 50, 50);
    put_member(hybrid, 1, 1, 0, 0, "0 begin loop; 50 end", 50, 50);
    put_receive(hybrid, 50, 90, 1, 0);
    work(late, "loop", 0, 50);
    work(late, "extra", 50, 90);
    put_send(late, 90, 90, 0, 0, 8, SEND_BUFFERED);
    test_process_close(hybrid, 91);
    test_process_close(late, 90);
    expect_part(causes_text(), "1,0,extra,80,");
}

static void put_openmp(struct test_process *process, unsigned thread, const char *name,
                       enum trace_kind kind, uint64_t begin, uint64_t end)
{
    tare_stream_begin(test_stream(process, thread), begin, test_define(process, name, kind, 0, ""));
    tare_stream_end(test_stream(process, thread), end, 0);
}

TEST(a_critical_section_is_charged_to_the_thread_that_entered_it_last)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    put_openmp(process, 1, "omp:critical", KIND_OMP_SYNC, 0, 50);
    test_events(process, 1, "50 begin inside; 9000 end");
    put_openmp(process, 0, "omp:critical", KIND_OMP_SYNC, 1000, 9000);
    test_process_close(process, 9001);
    expect_part(causes_text(), ",1,inside,8000,8950\n");
}

TEST(a_taskwait_is_charged_to_the_task_that_ends_it)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    put_openmp(process, 0, OPENMP_TASKWAIT, KIND_OMP_SYNC, 1000, 9500);
    put_openmp(process, 1, OPENMP_EXECUTE, KIND_OMP_TASK, 1000, 9000);
    test_process_close(process, 9500);
    expect_part(causes_text(), ",1,omp:execute,8000,8000\n");
}

TEST(a_wait_for_nobody_stays_on_the_critical_path)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    put_openmp(process, 0, "omp:lock", KIND_OMP_SYNC, 1000, 9000);
    test_events(process, 1, "0 mark alive");
    test_process_close(process, 9500);
    expect_part(causes_text(), ",,omp:lock,8000,8000\n");
}

TEST(a_missing_partner_marks_the_table)
{
    struct test_process *rank = open_rank(0, 2, 0);

    put_receive(rank, 10, 50, 1, 0);
    test_process_close(rank, 100);
    expect_part(report_text("trace", VIEW_CAUSES, TABLE_TEXT), "some waits are not in the trace");
}
