/* Several files as one trace. */
#include <sys/resource.h>

#include "base/log.h"
#include "describe.h"

#define SECOND INT64_C(1000000000)

static void write_process(struct trace_header header, const char *script, uint64_t end)
{
    struct test_process *process = test_process_open("trace", header);

    test_events(process, 0, "%s", script);
    test_process_close(process, end);
}

static const char *notices(void)
{
    struct trace *trace = open_trace();

    test_capture_log();
    trace_give_notices(trace, tare_log);
    trace_close(trace);
    return test_log();
}

TEST(ticks_become_ns_along_the_anchors)
{
    write_process((struct trace_header){.first = {1000, 50}, .latest = {{5000, 1050}}},
                  "1400 mark a; 9000 mark b", 9000);
    ck_assert_str_eq(describe_trace(), "100 mark a; 2000 mark b");
}

TEST(processes_of_one_node_follow_its_raw_clock_even_if_real_time_steps)
{
    write_process((struct trace_header){.first = {0, 700}, .realtime_ns = 1}, "5 mark b", 9);
    write_process((struct trace_header){.first = {0, 500}, .realtime_ns = SECOND}, "5 mark a", 9);
    ck_assert_str_eq(describe_trace(), "5 mark a; 205 mark b");
}

TEST(nodes_without_syncs_follow_real_time)
{
    write_process((struct trace_header){.clock_domain = 1, .first = {0, 900}, .realtime_ns = 100},
                  "5 mark a", 9);
    write_process((struct trace_header){.clock_domain = 2, .first = {0, 7}, .realtime_ns = 130},
                  "5 mark b", 9);
    ck_assert_str_eq(describe_trace(), "5 mark a; 35 mark b");
}

TEST(syncs_take_out_offset_and_drift_for_the_whole_node)
{
    /* Node 2 is 5 s ahead, and loses 2^-14 (61 ppm). */
    struct trace_header node = {.clock_domain = 2, .first = {0, 5 * SECOND}}, rank = node;

    rank.rank = 1;
    rank.ranks = rank.sync_count = 2;
    rank.syncs[0] = (struct trace_sync){5 * SECOND, -5 * SECOND, 30};
    rank.syncs[1] = (struct trace_sync){5 * SECOND + (1 << 30), -5 * SECOND + (1 << 16), 80};
    write_process(rank, "16384000 mark rank1", 1 << 30);
    write_process(node, "32768000 mark sampler", 1 << 30);
    write_process((struct trace_header){.ranks = 2, .realtime_ns = 77}, "16384500 mark rank0", 1);
    ck_assert_str_eq(describe_trace(),
                     "16384500 mark rank0; 16385000 mark rank1; 32770000 mark sampler");

    struct trace *trace = open_trace();
    ck_assert_str_eq(trace->processes.items[1].label, "rank 1");
    ck_assert_uint_eq(trace->processes.items[1].clock_uncertainty_ns, 80);
    ck_assert_uint_eq(trace->processes.items[0].clock_uncertainty_ns, 0);
    trace_close(trace);
}

TEST(equal_names_are_one_name_and_equal_labels_are_numbered)
{
    write_process((struct trace_header){.pid = 7}, "0 thread io; 1 mark a; 2 mark b", 9);
    write_process((struct trace_header){.pid = 7}, "3 mark b; 4 mark a", 9);

    struct trace *trace = open_trace();
    ck_assert_uint_eq(trace->names.count, 2);
    ck_assert_str_eq(trace->processes.items[0].label, "process 7");
    ck_assert_str_eq(trace->processes.items[1].label, "process 7 #2");
    trace_close(trace);
    ck_assert_str_eq(describe_trace(), "0 type12; 1 mark a; 2 mark b; 3 mark b; 4 mark a");
}

TEST(a_process_replaced_by_exec_is_not_called_killed)
{
    write_process((struct trace_header){.pid = 7}, "1 mark a", 0);
    ck_assert_ptr_nonnull(strstr(notices(), "was killed"));
    write_process((struct trace_header){.pid = 7, .first = {0, 50}}, "1 mark a", 9);
    ck_assert_str_eq(notices(), "");
}

TEST(drops_and_mixed_runs_get_one_notice_each)
{
    write_process((struct trace_header){.run = 1, .dropped = 3}, "1 mark a; 5 drop 4", 9);
    write_process((struct trace_header){.run = 2}, "1 mark a; 5 drop 10", 9);
    ck_assert_ptr_nonnull(strstr(notices(), "17 events were dropped"));
    ck_assert_ptr_nonnull(strstr(test_log(), "more than one run"));
    ck_assert_int_eq(test_log_lines(), 2);
}

TEST(more_files_than_descriptors_merge_in_order)
{
    enum {
        FILES = 200
    };
    struct trace_event event;

    for (int i = 0; i < FILES; i++) {
        struct test_process *process = test_process_open("trace", (struct trace_header){0});
        test_events(process, 0, "%d mark a; %d mark a", i * 7 % FILES, FILES + i);
        test_process_close(process, 2L * FILES);
    }
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64}), 0);
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    for (int i = 0; i < 2 * FILES; i++) {
        ck_assert_int_eq(trace_next(cursor, &event), 1);
        ck_assert_int_eq(event.time, i);
    }
    ck_assert_int_eq(trace_next(cursor, &event), 0);
    trace_cursor_close(cursor);
    trace_close(trace);
}
