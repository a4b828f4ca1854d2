/* By how much a whole run gets shorter, and how sure that is. Stalls stand for any cost. */
#include "format/pthread.h"
#include "timed_run.h"

enum {
    OBJECT = 0x1000
};

static void begin_wait(unsigned thread, enum threads_construct construct, uint64_t time)
{
    begin_region(thread, time, "pthread:wait", KIND_PTHREAD);
    PUT_RECORD(current_process, thread, time, THREADS_WAIT, construct,
               (struct threads_wait){OBJECT, 0});
}

static void put_wait(unsigned thread, enum threads_construct construct, uint64_t begin,
                     uint64_t end, enum threads_outcome outcome)
{
    begin_wait(thread, construct, begin);
    if (outcome != OUTCOME_WOKEN)
        tare_stream_put(test_stream(current_process, thread), end, THREADS_OUTCOME, outcome, NULL,
                        0);
    tare_stream_end(test_stream(current_process, thread), end, 0);
}

TEST(a_join_ends_as_much_earlier_as_its_thread)
{
    open_process();
    PUT_RECORD(current_process, 0, 10, THREADS_CREATE, 0, (uint64_t){1});
    PUT_RECORD(current_process, 1, 50, THREADS_START, 0, (struct threads_start){1, OBJECT});
    test_events(current_process, 1, "80000 stall 35000; 90000 exit");
    put_wait(0, THREADS_JOIN, 100, 90100, OUTCOME_WOKEN);
    expect_gain(35000);
}

TEST(a_thread_starts_as_much_earlier_as_its_creator)
{
    open_process();
    put_wait(0, THREADS_JOIN, 10, 90100, OUTCOME_WOKEN);
    test_events(current_process, 1, "50000 stall 20000");
    PUT_RECORD(current_process, 1, 50010, THREADS_CREATE, 0, (uint64_t){1});
    test_events(current_process, 1, "50020 exit");
    PUT_RECORD(current_process, 2, 50100, THREADS_START, 0, (struct threads_start){1, OBJECT});
    test_events(current_process, 2, "90000 exit");
    expect_gain(20000);
}

/* What the waker costs after its wake is no gain for the waiter. */
static void expect_gain_of_wake(enum threads_construct construct, enum threads_wake wake)
{
    open_process();
    test_events(current_process, 1, "30000 stall 10000");
    PUT_RECORD(current_process, 1, 40000, THREADS_WAKE, wake, (uint64_t){OBJECT});
    test_events(current_process, 1, "45000 stall 4000; 46000 exit");
    put_wait(0, construct, 100, 50000, OUTCOME_WOKEN);
    expect_gain(10000);
}

TEST(a_mutex_is_free_as_much_earlier_as_its_unlock)
{
    expect_gain_of_wake(THREADS_MUTEX, WAKE_UNLOCK);
}

TEST(a_condition_holds_as_much_earlier_as_its_signal)
{
    expect_gain_of_wake(THREADS_CONDITION, WAKE_SIGNAL);
}

TEST(a_barrier_opens_for_the_thread_that_would_have_been_last)
{
    open_process();
    test_events(current_process, 0, "50000 stall 30000");
    put_wait(0, THREADS_BARRIER, 60000, 60010, OUTCOME_SERIAL);
    put_wait(1, THREADS_BARRIER, 45000, 60020, OUTCOME_WOKEN);
    test_events(current_process, 1, "60030 exit");
    expect_gain(15000);
}

TEST(a_thread_that_still_waits_at_the_exit_holds_nothing_back)
{
    open_process();
    begin_wait(1, THREADS_CONDITION, 100);
    test_events(current_process, 0, "90000 stall 30000");
    expect_gain(30000);
}

static void put_sleeper(unsigned thread)
{
    OWNED *placement = text_of("%u 100000 1000 0 0", 100 + thread);

    tare_file_property(test_file(current_process), TRACE_PLACEMENT, placement);
}

/* Thread 0 gains 30,000 ns, and from 60,000 on waits for a mutex that thread 1 has. */
static void put_wait_for_mutex(int unlock, int end)
{
    open_process();
    test_events(current_process, 1, "10 mark m");
    test_events(current_process, 0, "50000 stall 30000");
    put_wait(0, THREADS_MUTEX, 60000, end, OUTCOME_WOKEN);
    PUT_RECORD(current_process, 1, unlock, THREADS_WAKE, WAKE_UNLOCK, (uint64_t){OBJECT});
    test_events(current_process, 1, "%d exit", (unlock + end) / 2);
}

TEST(a_thread_that_comes_much_earlier_takes_the_lock_first)
{
    put_wait_for_mutex(60900, 61000);
    test_events(current_process, 0, "99000 mark m");
    expect_gain(30000);
}

TEST(what_a_lock_takes_from_the_gain_widens_the_interval)
{
    put_wait_for_mutex(79000, 80000);
    struct estimate result = close_and_estimate();
    ck_assert(result.compensated == END && result.low <= END - 30000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_COMPETITION);
}

/* The receiver gains 30,000 ns, and then gets a message that is sent at 60,000. */
static struct estimate estimate_of_receive_at(uint64_t begin)
{
    struct test_process *sender = open_rank(0, 2, 0);

    current_process = open_rank(1, 2, 0);
    put_send(sender, 60000, 60010, 1, 0, 8, 0);
    test_process_close(sender, 70000);
    test_events(current_process, 0, "10 mark m; 50000 stall 30000");
    put_receive(current_process, begin, 61005, 0, 0);
    return close_and_estimate();
}

TEST(a_late_receiver_may_have_held_its_sender_back)
{
    struct estimate result = estimate_of_receive_at(61000);

    ck_assert(result.compensated == END && result.low <= END - 30000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_QUEUES);
}

TEST(a_receiver_that_was_waiting_has_held_nobody_back)
{
    struct estimate result = estimate_of_receive_at(59000);

    ck_assert(result.compensated == END && result.low > END - 3000);
    ck_assert_uint_eq(result.caveats, 0);
}

TEST(a_sleeper_that_is_joined_at_the_end_may_have_ended_earlier)
{
    open_process();
    put_sleeper(1);
    PUT_RECORD(current_process, 1, 50, THREADS_START, 0, (struct threads_start){1, OBJECT});
    test_events(current_process, 1, "92000 exit");
    test_events(current_process, 0, "50000 stall 30000");
    put_wait(0, THREADS_JOIN, 90000, 92100, OUTCOME_WOKEN);
    struct estimate result = close_and_estimate();
    ck_assert(result.compensated == END - 30000 && result.high >= END);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_TIMERS);
}

TEST(a_thread_that_the_exit_kills_holds_nothing_back)
{
    open_process();
    test_events(current_process, 0, "90000 stall 30000");
    test_events(current_process, 1, "10 mark beat; 99000 mark beat");
    expect_gain(30000);
}

TEST(a_sleep_outside_any_wait_widens_the_interval)
{
    open_process();
    put_sleeper(0);
    test_events(current_process, 0, "10 mark m; 99000 mark m");
    test_events(current_process, 1, "90000 stall 30000; 91000 exit");
    struct estimate result = close_and_estimate();
    ck_assert(result.compensated == END && result.low <= END - 30000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_UNSEEN_WAITS);
}

TEST(calls_that_were_only_counted_widen_the_interval)
{
    current_process = test_process_open("trace", (struct trace_header){.flags = FILE_THINNED});
    test_events(current_process, 0, "0 cost 10000 10000; 100 begin a; 200 end");
    test_tally(current_process, 0, "a", 1001, 50000, 50000);
    struct estimate result = close_and_estimate();
    ck_assert_double_le(result.low, END - 2000 * 10);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_LEFT_OUT | 1 << CAVEAT_OLD_COSTS);
}

TEST(timeouts_keep_their_length_and_widen_the_interval)
{
    open_process();
    test_events(current_process, 1, "80000 stall 30000; 80010 exit");
    put_wait(0, THREADS_CONDITION, 100, 90000, OUTCOME_GAVE_UP);
    struct estimate result = close_and_estimate();
    ck_assert_double_eq(result.compensated, END);
    ck_assert_double_le(result.low, END - 30000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_TIMERS);
}

TEST(an_openmp_lock_is_free_as_much_earlier_as_its_holder_is)
{
    open_process();
    begin_region(1, 10, "omp:critical", KIND_OMP_SYNC);
    test_events(current_process, 1, "20 end; 40000 stall 25000; 49000 exit");
    begin_region(0, 100, "omp:critical", KIND_OMP_SYNC);
    test_events(current_process, 0, "50000 end");
    expect_gain(25000);
}

TEST(a_task_starts_as_much_earlier_as_its_creation_and_its_waiter_follows)
{
    open_process();
    uint32_t task = test_define(current_process, "omp:task", KIND_OMP_TASK, 0, "");
    test_events(current_process, 1, "5 mark idle");
    test_events(current_process, 0, "30000 stall 20000");
    PUT_RECORD(current_process, 0, 30010, OPENMP_CREATION, 0, (uint64_t){7});
    begin_region(0, 30020, OPENMP_TASKWAIT, KIND_OMP_SYNC);
    begin_region(1, 30100, "omp:execute", KIND_OMP_TASK);
    PUT_RECORD(current_process, 1, 30100, TRACE_SPAN_BEGIN, 0, (struct trace_span){task, 7});
    test_events(current_process, 1, "70000 stall 15000");
    PUT_RECORD(current_process, 1, 80000, TRACE_SPAN_END, 0, (struct trace_span){task, 7});
    test_events(current_process, 1, "80000 end; 80200 exit");
    test_events(current_process, 0, "80100 end");
    expect_gain(35000);
}

TEST(a_task_that_starts_at_the_end_of_another_has_depended_on_it)
{
    open_process();
    uint32_t task = test_define(current_process, "omp:task", KIND_OMP_TASK, 0, "");
    PUT_RECORD(current_process, 0, 10, OPENMP_CREATION, 0, (uint64_t){2});
    PUT_RECORD(current_process, 1, 20, TRACE_SPAN_BEGIN, 0, (struct trace_span){task, 1});
    test_events(current_process, 1, "40000 stall 25000");
    PUT_RECORD(current_process, 1, 50000, TRACE_SPAN_END, 0, (struct trace_span){task, 1});
    test_events(current_process, 1, "50010 exit");
    PUT_RECORD(current_process, 0, 50100, TRACE_SPAN_BEGIN, 0, (struct trace_span){task, 2});
    PUT_RECORD(current_process, 0, 90000, TRACE_SPAN_END, 0, (struct trace_span){task, 2});
    expect_gain(25000);
}

TEST(a_threads_start_and_end_cost_more_than_its_trace_shows)
{
    open_process();
    test_events(current_process, 0, "10 mark m; 5010 stall 5000; 90000 mark m");
    struct estimate result = close_and_estimate();
    ck_assert(result.compensated == END - 5000 && result.low <= END - 15000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_STARTS);
}

TEST(ranks_start_side_by_side_so_the_longest_start_widens_the_interval)
{
    for (int rank = 0; rank < 3; rank++) {
        current_process =
            test_process_open("trace", (struct trace_header){.rank = rank, .ranks = 3});
        test_events(current_process, 0, "10 mark m; 5010 stall 5000; 90000 mark m");
        test_process_close(current_process, END);
    }
    struct estimate result = estimate_trace();
    ck_assert_double_eq(result.compensated, END - 5000);
    ck_assert_double_eq_tol(result.low, 95000 - 2 * 5000 - (0.025 * 95000 + 5000 / 4.0), 0.01);
}

static double doubt_after_stall(int ns)
{
    open_process();
    test_events(current_process, 0, "10 mark m; 90000 stall %d", ns);
    struct estimate result = close_and_estimate();
    return result.compensated - result.low;
}

TEST(a_small_cost_adds_a_quarter_of_itself_to_the_least_doubt)
{
    ck_assert_double_eq_tol(doubt_after_stall(400), 0.025 * (END - 400) + 100, 0.01);
}

TEST(the_least_doubt_is_at_most_4_percent)
{
    ck_assert_double_eq_tol(doubt_after_stall(20000), 0.04 * (END - 20000), 0.01);
}

TEST(a_larger_doubt_about_costs_includes_the_least)
{
    ck_assert_double_eq_tol(doubt_after_stall(50000), 0.1 * 50000, 0.01);
}

TEST(threads_that_share_a_processor_pay_for_each_others_probes)
{
    open_process();
    tare_file_property(test_file(current_process), TRACE_PLACEMENT, "100 100000 25000 75000 0");
    test_events(current_process, 0, "0 cost 1000000 0; 10000 begin a; 50000 end; 90000 mark m");
    struct estimate result = close_and_estimate();
    ck_assert_double_eq(result.compensated, END - 4 * 2000);
    ck_assert(result.caveats & 1 << CAVEAT_PROCESSORS);
}

static void put_busy_process(uint64_t start, uint64_t end, uint64_t stall)
{
    OWNED *placement =
        text_of("100 %d %d 0 0", (int)(end - start), (int)(0.6 * (double)(end - start)));

    current_process = test_process_open("trace", (struct trace_header){.first = {start, start}});
    tare_file_property(test_file(current_process), TRACE_PLACEMENT, placement);
    test_events(current_process, 0, "%d stall %d", (int)end - 1, (int)stall);
    test_process_close(current_process, end);
}

TEST(the_gains_of_a_scripts_steps_add_up_under_a_launcher_that_sleeps)
{
    put_busy_process(1000, 40000, 10000);
    put_busy_process(50000, 90000, 20000);
    open_process();
    test_events(current_process, 0, "10 mark started");
    struct estimate result = close_and_estimate();
    ck_assert_double_eq(result.compensated, END - 30000);
    ck_assert_uint_eq(result.caveats, 0);
}

TEST(a_sleeper_that_starts_second_in_a_pipeline_has_waited_too)
{
    put_busy_process(0, 90000, 20000);
    current_process = test_process_open("trace", (struct trace_header){.first = {500, 500}});
    test_events(current_process, 0, "510 mark started");
    ck_assert_double_eq(close_and_estimate().compensated, END - 20000);
}

TEST(processes_side_by_side_may_have_taken_turns)
{
    put_busy_process(0, END, 10000);
    put_busy_process(10, END, 20000);
    struct estimate result = estimate_trace();
    ck_assert_double_eq(result.compensated, END - 10000);
    ck_assert_double_le(result.low, END - 30000);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_PROCESSES);
}
