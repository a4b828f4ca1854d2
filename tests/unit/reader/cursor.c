#include "describe.h"

static void expect_events(const char *script, uint64_t end, const char *wanted)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(process, 0, "%s", script);
    test_events(process, 1, "90 mark other");
    test_process_close(process, end);
    const char *events = describe_trace();
    ck_assert_str_eq(events, wanted);
}

TEST(every_kind_of_event_comes_back)
{
    expect_events("1 begin a; 2 span-begin s 7; 3 span-end s 7; 4 value v 1.5; 5 sample c -3 2;"
                  "6 stall 2; 7 paused; 8 end 1; 9000000000 begin b; 19000000000 end",
                  20000000000,
                  "1 begin a; 2 span-begin s 7; 3 span-end s 7; 4 value v 1.5; 5 sample c -3 !2; "
                  "6 stall 2; 7 type11; 8 end a !1; 90 mark other; 9000000000 begin b; "
                  "19000000000 end b");
}

TEST(open_regions_end_with_their_thread)
{
    expect_events("1 begin a; 2 begin b; 5 exit", 100,
                  "1 begin a; 2 begin b; 5 end b !2; 5 end a !2; 5 exit; 90 mark other");
}

TEST(open_regions_end_with_their_process)
{
    expect_events("1 begin a", 100, "1 begin a; 90 mark other; 100 end a !2");
}

TEST(open_regions_of_a_killed_process_end_at_the_last_time_known)
{
    expect_events("1 begin a", 0, "1 begin a; 90 end a !2; 90 mark other");
}

TEST(open_regions_end_where_a_gap_begins)
{
    expect_events("1 begin a; 5 mark m; 50 drop 7", 100,
                  "1 begin a; 5 mark m; 5 end a !2; 5 gap 45; 90 mark other");
}
