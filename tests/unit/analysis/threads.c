/* Which of several threads a wait is charged to. */
#include "analysis/edges/threads.h"
#include "jobs.h"

enum {
    OBJECT = 0x1000
};

static struct test_process *traced;
static struct edge latest[8]; /* by thread, as the test numbers them */

static void open_process(void)
{
    traced = test_process_open("trace", (struct trace_header){0});
}

static void put_wait(unsigned thread, enum threads_construct construct, uint64_t begin,
                     uint64_t end, enum threads_outcome outcome)
{
    struct tare_stream *stream = test_stream(traced, thread);

    tare_stream_begin(stream, begin, test_define(traced, "pthread:wait", KIND_PTHREAD, 0, ""));
    PUT_RECORD(traced, thread, begin, THREADS_WAIT, construct, (struct threads_wait){OBJECT, 0});
    if (outcome != OUTCOME_WOKEN)
        tare_stream_put(stream, end, THREADS_OUTCOME, outcome, NULL, 0);
    tare_stream_end(stream, end, 0);
}

static void put_wake(unsigned thread, enum threads_wake wake, uint64_t time)
{
    PUT_RECORD(traced, thread, time, THREADS_WAKE, wake, (uint64_t){OBJECT});
}

static void put_life(unsigned thread, uint64_t start, uint64_t end)
{
    PUT_RECORD(traced, thread, start, THREADS_START, 0, (struct threads_start){thread, OBJECT});
    tare_stream_put(test_stream(traced, thread), end, TRACE_THREAD_END, 0, NULL, 0);
}

static void keep_edge(void *context, const struct edge *edge)
{
    const struct trace *trace = context;
    struct edge *kept = &latest[trace->threads.items[thread_of(edge->end)].tid - 100];

    *kept = *edge;
    if (is_known(edge->partner))
        kept->partner = point_at(edge->partner.time,
                                 trace->threads.items[thread_of(edge->partner)].tid - 100, 1);
}

static void add_to_threads(void *threads, const struct trace_event *event)
{
    threads_add(threads, event);
}

static void read_edges(void)
{
    struct trace *trace;

    test_process_close(traced, 10000);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    struct threads threads = {
        .trace = trace, .consumer = &(struct edge_consumer){.context = trace, .edge = keep_edge}};
    ck_assert_int_eq(trace_pass(trace_read(trace, EVERYTHING), add_to_threads, &threads), 0);
    ck_assert_uint_eq(threads.waiters.count, 0);
    threads_free(&threads);
    trace_close(trace);
}

#define expect_partner(waiter, thread, ns)                                                         \
    ck_assert_msg(is_known(latest[waiter].partner) &&                                              \
                      thread_of(latest[waiter].partner) == (thread) &&                             \
                      latest[waiter].lost == (ns),                                                 \
                  "lost %g to %u", latest[waiter].lost, thread_of(latest[waiter].partner))

TEST(a_queue_at_a_mutex_leads_back_to_its_first_holder)
{
    open_process();
    put_wake(0, WAKE_UNLOCK, 1000);
    put_wait(1, THREADS_MUTEX, 10, 1005, OUTCOME_WOKEN);
    put_wake(1, WAKE_UNLOCK, 1010);
    put_wait(2, THREADS_MUTEX, 20, 1015, OUTCOME_WOKEN);
    read_edges();
    expect_partner(1, 0, 990);
    expect_partner(2, 1, 990);
    ck_assert(latest[2].waited == 995 && latest[2].cause == WAIT_MUTEX);
}

TEST(threads_that_slip_in_do_not_hide_the_long_holder)
{
    open_process();
    put_wake(0, WAKE_UNLOCK, 400);
    put_wake(0, WAKE_UNLOCK, 1000);
    put_wake(1, WAKE_UNLOCK, 1200);
    put_wait(2, THREADS_MUTEX, 990, 1205, OUTCOME_WOKEN);
    put_wake(2, WAKE_UNLOCK, 1210);
    put_wait(3, THREADS_MUTEX, 10, 1215, OUTCOME_WOKEN);
    read_edges();
    expect_partner(3, 0, 990);
    expect_partner(2, 1, 210);
}

TEST(holders_that_take_turns_leave_no_part_of_a_wait_out)
{
    open_process();
    put_wake(0, WAKE_UNLOCK, 300);
    put_wake(1, WAKE_UNLOCK, 700);
    put_wake(0, WAKE_UNLOCK, 1000);
    put_wait(2, THREADS_MUTEX, 10, 1005, OUTCOME_WOKEN);
    read_edges();
    expect_partner(2, 0, 990);
}

TEST(a_signal_belongs_to_the_waiter_that_wakes)
{
    open_process();
    put_wait(0, THREADS_CONDITION, 10, 510, OUTCOME_WOKEN);
    put_wait(1, THREADS_CONDITION, 20, 110, OUTCOME_WOKEN);
    put_wake(2, WAKE_SIGNAL, 100);
    put_wake(3, WAKE_SIGNAL, 500);
    read_edges();
    expect_partner(1, 2, 80);
    expect_partner(0, 3, 490);
}

TEST(a_waiter_that_times_out_passes_its_signal_on)
{
    open_process();
    put_wait(0, THREADS_CONDITION, 10, 105, OUTCOME_GAVE_UP);
    put_wait(1, THREADS_CONDITION, 20, 300, OUTCOME_WOKEN);
    put_wake(2, WAKE_SIGNAL, 100);
    put_wake(3, WAKE_BROADCAST, 200);
    put_wait(4, THREADS_CONDITION, 400, 500, OUTCOME_WOKEN);
    read_edges();
    expect_partner(1, 2, 80);
    ck_assert(!is_known(latest[0].partner) && !latest[0].lacks_partner && latest[0].lost == 0);
    ck_assert(!is_known(latest[4].partner) && latest[4].lacks_partner && latest[4].waited == 100);
}

TEST(a_thread_may_come_to_a_barrier_again_before_the_others_have_left)
{
    open_process();
    put_wait(0, THREADS_BARRIER, 10, 150, OUTCOME_WOKEN);
    put_wait(1, THREADS_BARRIER, 100, 105, OUTCOME_SERIAL);
    put_wait(1, THREADS_BARRIER, 110, 320, OUTCOME_WOKEN);
    put_wait(2, THREADS_BARRIER, 300, 305, OUTCOME_SERIAL);
    put_wait(3, THREADS_BARRIER, 400, 500, OUTCOME_WOKEN);
    read_edges();
    expect_partner(0, 1, 90);
    expect_partner(1, 2, 190);
    expect_partner(2, 2, 0);
    ck_assert(latest[3].lacks_partner);
}

TEST(a_join_finds_its_thread_although_others_have_the_same_handle)
{
    open_process();
    put_life(1, 10, 20);
    PUT_RECORD(traced, 0, 30, THREADS_CREATE, 0, (uint64_t){2});
    put_wait(0, THREADS_JOIN, 40, 300, OUTCOME_WOKEN);
    put_life(2, 50, 200);
    put_life(3, 250, 260);
    put_wait(4, THREADS_JOIN, 400, 410, OUTCOME_WOKEN);
    read_edges();
    expect_partner(0, 2, 160);
    expect_partner(2, 0, 0);
    expect_partner(4, 3, 0);
    ck_assert(latest[2].cause == WAIT_START && latest[3].lacks_partner);
}

/* Its handle is its number. */
static void put_child(unsigned thread, uint64_t start, const char *events)
{
    PUT_RECORD(traced, 0, start, THREADS_CREATE, 0, (uint64_t){thread});
    PUT_RECORD(traced, thread, start, THREADS_START, 0, (struct threads_start){thread, thread});
    test_events(traced, thread, "%s", events);
}

static void put_join(unsigned child, uint64_t begin, uint64_t end)
{
    struct tare_stream *stream = test_stream(traced, 0);

    tare_stream_begin(stream, begin, test_define(traced, "pthread:join", KIND_PTHREAD, 0, ""));
    PUT_RECORD(traced, 0, begin, THREADS_WAIT, THREADS_JOIN, (struct threads_wait){child, 0});
    tare_stream_end(stream, end, 0);
}

TEST(threads_that_end_early_have_waited_for_the_slow_one_and_their_parent_has_not)
{
    open_process();
    put_child(1, 10, "10 begin usual; 410 end; 410 exit");
    put_child(2, 10, "10 begin extra; 310 end; 310 begin usual; 710 end; 710 exit");
    put_join(1, 10, 411);
    put_join(2, 411, 711);
    test_process_close(traced, 711);
    expect_part(causes_text(), ",2,extra,300,300\n,2,usual,0,400\n");
}

TEST(a_thread_that_is_created_late_is_not_charged_for_that)
{
    open_process();
    put_child(1, 1, "1 begin usual; 11 end");
    put_wait(1, THREADS_BARRIER, 11, 512, OUTCOME_WOKEN);
    test_events(traced, 0, "1 begin setup; 501 end");
    put_child(2, 501, "501 begin usual; 511 end");
    put_wait(2, THREADS_BARRIER, 511, 512, OUTCOME_SERIAL);
    test_process_close(traced, 512);
    expect_part(causes_text(), ",0,setup,499,");
}

TEST(timed_waits_in_a_row_are_charged_to_the_signal_that_ends_them)
{
    open_process();
    put_wait(1, THREADS_CONDITION, 0, 100, OUTCOME_GAVE_UP);
    put_wait(1, THREADS_CONDITION, 100, 200, OUTCOME_GAVE_UP);
    put_wait(1, THREADS_CONDITION, 200, 251, OUTCOME_WOKEN);
    test_events(traced, 0, "0 begin produce; 250 end");
    put_wake(0, WAKE_SIGNAL, 250);
    test_process_close(traced, 251);
    expect_part(causes_text(), ",0,produce,250,250\n");
}

TEST(a_helper_that_sleeps_beside_mpi_loses_nothing)
{
    traced = open_rank(0, 1, 0);
    put_wait(1, THREADS_CONDITION, 0, 251, OUTCOME_WOKEN);
    test_events(traced, 0, "0 begin solve; 250 end");
    put_wake(0, WAKE_SIGNAL, 250);
    put_barrier(traced, 250, 251, 0);
    test_process_close(traced, 251);
    expect_part(causes_text(), "0,0,solve,0,250\n");
}
