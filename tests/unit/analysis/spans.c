/* How the begins and ends of spans are paired. */
#include "analysis/spans.h"

#include <inttypes.h>

#include "jobs.h"

enum {
    STEPS_MAX = 300
};

static struct span found[STEPS_MAX];
static int count;

static void keep(void *unused, const struct span *span)
{
    (void)unused;
    found[count++] = *span;
}

static uint64_t match(struct test_process *process, const char *folder)
{
    struct trace *trace;

    test_process_close(process, 1000);
    test_capture_log();
    count = 0;
    ck_assert_int_eq(trace_open(folder, &trace), 0);
    struct spans spans = {.trace = trace, .end = trace->end, .closed = keep};
    ck_assert_int_eq(spans_read(&spans, trace_read(trace, EVERYTHING)), 0);
    spans_finish(&spans);
    spans_log_faults(&spans);
    trace_close(trace);
    return spans.faults;
}

static const char *listed(void)
{
    static char text[256];
    char *end = text;

    for (int i = 0; i < count; i++)
        end += sprintf(end, "(%" PRId64 ",%" PRId64 "%s)", found[i].begin, found[i].end,
                       found[i].unfinished ? "?" : "");
    return text;
}

TEST(a_reused_id_pairs_in_time_order_across_threads)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(
        process, 0,
        "1 span-begin s 1; 4 span-end s 1; 7 span-end s 2; 8 span-begin s 3; 10 span-end s 3");
    test_events(
        process, 1,
        "2 span-end s 1; 3 span-begin s 1; 6 span-begin s 3; 7 span-begin s 2; 8 span-end s 3");
    ck_assert_int_eq(match(process, "trace"), 0);
    ck_assert_str_eq(listed(), "(1,2)(3,4)(7,7)(6,8)(8,10)");
}

TEST(faults_are_reported_with_name_id_threads_and_times)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(process, 0, "1 span-begin s 5; 3 span-end s 5; 4 span-end t 6");
    test_events(process, 1, "2 span-begin s 5");
    ck_assert_int_eq(match(process, "trace"), 2);
    expect_part(test_log(), "span \"s\" id 5 was begun again by thread 101");
    expect_part(test_log(), "at 2 ns, while still open from thread 100 at 1 ns");
    expect_part(test_log(), "span \"t\" id 6 was ended by thread 100");
    ck_assert_str_eq(listed(), "(2,3)(1,1000?)");
}

TEST(nothing_is_paired_across_a_pause)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(process, 0,
                "1 span-begin s 5; 2 paused; 3 span-end s 5; 4 span-end s 6; 5 span-begin s 5; 6 "
                "span-end s 5");
    ck_assert_int_eq(match(process, "trace"), 0);
    ck_assert_str_eq(listed(), "(1,3?)(5,6)");
}

/* Each end, in time order, takes the latest begin before it that has its key and is not taken. */
TEST(random_programs_match_a_brute_force_model)
{
    for (uint64_t round = 0, seed = 1; round < 100; round++) {
        OWNED *folder = text_of("trace%" PRIu64, round);
        struct test_process *process = test_process_open(folder, (struct trace_header){0});
        struct {
            int key;
            bool open;
        } steps[STEPS_MAX];
        int64_t pairs[STEPS_MAX][2];
        int paired = 0, faults = 0;
        for (int time = 0; time < STEPS_MAX; time++) {
            int key = (int)test_random(&seed, 6), partner = time - 1;
            while (partner >= 0 && !(steps[partner].key == key && steps[partner].open))
                partner--;
            bool fault = round % 2 && !test_random(&seed, 10), begins = (partner < 0) != fault;
            test_events(process, test_random(&seed, 4), "%d span-%s s%d %d", time,
                        begins ? "begin" : "end", key % 2, key / 2);
            steps[time].key = key;
            steps[time].open = begins;
            if (fault)
                faults++;
            if (!begins && partner >= 0) {
                steps[partner].open = false;
                pairs[paired][0] = partner;
                pairs[paired++][1] = time;
            }
        }
        ck_assert_int_eq(match(process, folder), faults);
        ck_assert_int_ge(count, paired);
        for (int i = 0; i < paired; i++)
            if (found[i].begin != pairs[i][0] || found[i].end != pairs[i][1])
                ck_abort_msg("round %" PRIu64 ", span %d has the wrong ends", round, i);
        for (int i = paired; i < count; i++)
            if (!found[i].unfinished || !steps[found[i].begin].open)
                ck_abort_msg("round %" PRIu64 ", span %d was not left open", round, i);
    }
}
