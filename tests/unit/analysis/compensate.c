/* The new times that compensation gives the events of a recording. */
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/compensate/trace.h"
#include "jobs.h"

static void compensate(const char *folder, bool lower)
{
    struct compensation_outcome outcome;
    struct trace *trace;

    ck_assert_int_eq(mkdir(folder, 0755), 0);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(compensate_trace(trace, folder, lower, &outcome, &(struct estimate){0}), 0);
    trace_close(trace);
}

typedef ARRAY(int64_t) times;

static void add_time(void *list, const struct trace_event *event)
{
    if (event->type < TRACE_STALL)
        *PUSH((times *)list) = event->time;
}

/* The times of the program's events, thread after thread. */
static times times_in(const char *folder)
{
    times list = {0};
    struct trace *trace;

    ck_assert_int_eq(trace_open(folder, &trace), 0);
    for (uint32_t i = 0; i < trace->threads.count; i++)
        ck_assert_int_eq(trace_pass(trace_read_thread(trace, i, ALL_TYPES), add_time, &list), 0);
    trace_close(trace);
    return list;
}

static const char *compensated(bool lower)
{
    static char text[1024];
    char *end = text;

    compensate(lower ? "lower" : "upper", lower);
    times list = times_in(lower ? "lower" : "upper");
    EACH (time, &list)
        end += sprintf(end, "%s%" PRId64, end > text ? " " : "", *time);
    free(list.items);
    return text;
}

TEST(a_parent_loses_its_childrens_overhead_and_samples_move_along)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct test_process *sampler =
        test_process_open("trace", (struct trace_header){.flags = FILE_SAMPLER});

    test_events(process, 0,
                "0 cost 10000 20000; 100 begin a; 200 begin b; 300 end; 500 stall 150; 600 mark m; "
                "700 end");
    test_events(sampler, 0, "50 sample c 1; 650 sample c 2");
    test_process_close(process, 800);
    test_process_close(sampler, 790);
    ck_assert_str_eq(compensated(false), "100 190 280 420 500 50 470");
    expect_part(report_text("upper", VIEW_SUMMARY, TABLE_TEXT), "600 ns");
}

TEST(a_span_never_ends_before_it_begins)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(process, 0, "300 span-begin s 1");
    test_events(process, 1, "200 stall 200; 310 span-end s 1");
    test_process_close(process, 400);
    ck_assert_str_eq(compensated(false), "300 300");
}

TEST(a_team_joins_when_its_slowest_member_would_have)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    put_member(process, 0, 7, 100, 110, NULL, 300, 1010);
    put_member(process, 1, 7, 100, 120, "900 stall 600", 1000, 1010);
    test_process_close(process, 1100);
    ck_assert_str_eq(compensated(false), "100 110 300 410 410 410 120 400 410 410");
}

/* Rank 0 sends at 100 and at 500. Rank 1 has waited for the first message, which took 30 ns. It
 * comes late for the second, but only because of a stall. */
TEST(the_bounds_differ_by_how_long_a_late_receivers_message_may_have_taken)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 100, 110, 1, 0, 8, 0);
    put_send(a, 500, 510, 1, 0, 8, 0);
    put_receive(b, 50, 130, 0, 0);
    test_events(b, 0, "900 stall 700");
    put_receive(b, 1000, 1005, 0, 0);
    test_process_close(a, 1100);
    test_process_close(b, 1100);
    ck_assert_str_eq(compensated(false), "100 110 500 510 50 130 300 530");
    ck_assert_str_eq(compensated(true), "100 110 500 510 50 130 300 505");
}

/* The receiver stalls from 200 to 800. */
static const char *send_that_ends_at(uint64_t end, unsigned flags)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 300, end, 1, 0, 8, flags);
    test_events(b, 0, "800 stall 600");
    put_receive(b, 1000, 1005, 0, 0);
    test_process_close(a, 1100);
    test_process_close(b, 1100);
    return compensated(true);
}

TEST(a_send_that_outlasts_a_stall_of_its_receiver_loses_their_common_time)
{
    ck_assert_str_eq(send_that_ends_at(810, 0), "300 310 400 405");
}

TEST(a_send_that_ends_during_the_stall_has_not_waited_for_it)
{
    ck_assert_str_eq(send_that_ends_at(790, 0), "300 790 400 405");
}

TEST(a_buffered_send_waits_for_no_stall)
{
    ck_assert_str_eq(send_that_ends_at(810, SEND_BUFFERED), "300 810 400 405");
}

TEST(a_late_receivers_message_is_as_quick_as_the_quick_ones_that_were_awaited)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);

    put_send(a, 100, 110, 1, 0, 8, 0);
    put_send(a, 200, 210, 1, 0, 8, 0);
    put_send(a, 500, 510, 1, 0, 8, 0);
    put_receive(b, 50, 120, 0, 0);
    put_receive(b, 150, 290, 0, 0);
    test_events(b, 0, "990 stall 700");
    put_receive(b, 1000, 1005, 0, 0);
    test_process_close(a, 1100);
    test_process_close(b, 1100);
    expect_part(compensated(false), " 300 520");
}

TEST(what_no_gap_had_room_for_does_not_count_as_removed)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct compensation_outcome outcome;
    struct trace *trace;

    test_events(process, 0, "0 cost 50000 50000");
    for (int time = 10; time <= 1000; time += 10)
        test_events(process, 0, "%d mark m", time);
    test_process_close(process, 1000);
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    ck_assert_int_eq(compensate_trace(trace, NULL, false, &outcome, &(struct estimate){0}), 0);
    trace_close(trace);
    ck_assert_double_eq(outcome.removed, 990 + 8 * 50); /* the gaps, and what is still carried */
}

TEST(an_exchange_loses_its_partners_stall_once)
{
    struct test_process *a = open_rank(0, 2, 0), *b = open_rank(1, 2, 0);
    struct trace_message out = {1, {1, 1, 0}, 8}, in = {2, {1, 1, 0}, 8};

    tare_stream_begin(test_stream(a, 0), 100, test_define(a, "MPI_Sendrecv", KIND_MPI, 0, ""));
    PUT_RECORD(a, 0, 100, TRACE_MPI_SEND, REQUEST_BLOCKING, out);
    PUT_RECORD(a, 0, 100, TRACE_MPI_POST, REQUEST_BLOCKING, in);
    PUT_RECORD(a, 0, 850, TRACE_MPI_DONE, REQUEST_BLOCKING, out.request);
    PUT_RECORD(a, 0, 850, TRACE_MPI_RECEIVE, REQUEST_BLOCKING, in);
    test_events(a, 0, "850 end");
    test_events(b, 0, "800 stall 600");
    put_send(b, 820, 830, 0, 0, 8, 0);
    put_receive(b, 860, 870, 0, 0);
    test_process_close(a, 1100);
    test_process_close(b, 1100);
    ck_assert_str_eq(compensated(true), "100 250 220 230 260 270");
}

enum {
    RANKS = 4
};

struct random_job {
    uint64_t *seed;
    struct test_process *ranks[RANKS];
    uint64_t now[RANKS];
};

static void put_random_regions(struct random_job *job, uint64_t rank)
{
    uint64_t begin = job->now[rank] + 1 + test_random(job->seed, 60);
    uint64_t inner = begin + test_random(job->seed, 4);

    job->now[rank] = begin + 20 + test_random(job->seed, 90);
    test_events(job->ranks[rank], 0,
                "%" PRIu64 " begin a; %" PRIu64 " begin b; %" PRIu64 " end; %" PRIu64 " end", begin,
                inner, begin + 20, job->now[rank]);
}

static void put_random_message(struct random_job *job, uint64_t from, bool is_synchronous)
{
    uint64_t to = (from + 1 + test_random(job->seed, RANKS - 1)) % RANKS;
    uint64_t begin = job->now[from] + 1 + test_random(job->seed, 60);
    uint64_t post = job->now[to] + 1 + test_random(job->seed, 60);
    uint64_t met = MAX(begin, post) + 1;

    job->now[from] = (is_synchronous ? met : begin) + test_random(job->seed, 30);
    job->now[to] = met + test_random(job->seed, 30);
    put_send(job->ranks[from], begin, job->now[from], (int)to, 0, 8,
             is_synchronous ? SEND_SYNCHRONOUS : 0);
    put_receive(job->ranks[to], post, job->now[to], (int)from, 0);
}

static void put_random_barrier(struct random_job *job, uint32_t sequence)
{
    uint64_t entries[RANKS], latest = 0;

    for (int i = 0; i < RANKS; i++) {
        entries[i] = job->now[i] + 1 + test_random(job->seed, 60);
        latest = MAX(latest, entries[i]);
    }
    for (int i = 0; i < RANKS; i++) {
        job->now[i] = latest + 1 + test_random(job->seed, 9);
        put_barrier(job->ranks[i], entries[i], job->now[i], sequence);
    }
}

static void write_random_job(uint64_t *seed, int cost)
{
    struct random_job job = {.seed = seed};

    for (int i = 0; i < RANKS; i++) {
        job.ranks[i] = open_rank(i, RANKS, 0);
        test_events(job.ranks[i], 0, "0 cost %d %d %d", 1000 * cost, 1000 * cost, 500 * cost);
    }
    for (uint32_t step = 0; step < 150; step++) {
        uint64_t rank = test_random(seed, RANKS);
        uint64_t kind = test_random(seed, 8);
        if (kind < 4)
            put_random_regions(&job, rank);
        else if (kind < 7)
            put_random_message(&job, rank, kind == 6);
        else
            put_random_barrier(&job, step);
    }
    for (int i = 0; i < RANKS; i++)
        test_process_close(job.ranks[i], job.now[i] + 1);
}

/* The job is on one node, so its times are read as they were written. */
static void expect_causality(const char *folder)
{
    const struct job *job = read_job(folder);
    int faults = 0;

    EACH (edge, &job->edges)
        if (edge->transfer.kind != OPERATION_SEND || edge->transfer.flags & SEND_SYNCHRONOUS)
            faults += !is_known(edge->partner) || edge->end.time < edge->partner.time;
    ck_assert_int_eq(faults, 0);
    ck_assert(job->edges.count);
}

TEST(random_jobs_keep_causality_and_their_bounds)
{
    for (uint64_t round = 0, seed = 2; round < 40; round++) {
        OWNED *folder = text_of("%" PRIu64, round);
        ck_assert(mkdir(folder, 0755) == 0 && chdir(folder) == 0);
        write_random_job(&seed, round % 4 * 7);
        compensate("upper", false);
        compensate("lower", true);
        expect_causality("upper");
        expect_causality("lower");
        times measured = times_in("trace"), upper = times_in("upper"), lower = times_in("lower");
        size_t moved = 0;
        ck_assert(measured.count == upper.count && measured.count == lower.count);
        for (size_t i = 0; i < measured.count; i++) {
            if (lower.items[i] > upper.items[i] || upper.items[i] > measured.items[i])
                ck_abort_msg("round %s, event %zu", folder, i);
            moved += upper.items[i] != measured.items[i];
        }
        ck_assert(round % 4 ? moved > 0 : moved == 0);
        free(measured.items);
        free(upper.items);
        free(lower.items);
    }
}

/* Each of two processes has a first timestamp, and then one that waits at the other's wait group
 * before it arrives at its own. */
static int fill_cycle(void *context, uint32_t process, size_t wanted, struct timestamp_batch *batch)
{
    const double *moved = context;
    uint32_t other = 1 - process;

    (void)wanted;
    if (moved[process])
        return 0;
    *PUSH(&batch->timestamps) =
        (struct timestamp){.time = 1, .thread = process, .shift_from = process};
    *PUSH(&batch->timestamps) = (struct timestamp){
        .time = 100, .cost = 10, .thread = process, .shift_from = process, .action_count = 2};
    *PUSH(&batch->actions) =
        (struct wait_action){.kind = ACTION_WAITS, .wait_group = other, .partner = 100};
    *PUSH(&batch->actions) = (struct wait_action){
        .kind = ACTION_ARRIVES, .wait_group = process, .arrivals_needed = 1, .waiters = 1};
    return 0;
}

static void take_cycle(void *context, uint32_t process, const struct timestamp *timestamps,
                       size_t count)
{
    double *moved = context;

    if (count)
        moved[process] = timestamps[count - 1].time;
}

TEST(a_cycle_of_equal_times_stays_where_it_is)
{
    double moved[2] = {0};
    struct engine_input input = {
        .context = moved, .processes = 2, .threads = 2, .fill = fill_cycle, .take = take_cycle};
    struct moved_thread threads[2];
    struct compensation_outcome outcome;

    ck_assert_int_eq(engine_run(&input, threads, &outcome), 0);
    ck_assert(moved[0] == 100 && moved[1] == 100);
}
