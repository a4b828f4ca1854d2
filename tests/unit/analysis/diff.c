/* Which names `tare diff` pairs, and which changes fail. */
#include "analysis/diff/diff.h"

#include <sys/stat.h>

#include "analysis/output/destination.h"
#include "jobs.h"

enum {
    MS = 1000000
};

struct timed_region {
    const char *name;
    double ms;
    int calls;
    enum trace_kind kind;
};

#define RUN(folder, ms, ...) write_run(folder, ms, (const struct timed_region[]){__VA_ARGS__, {0}})
#define TIMED(text, time)                                                                          \
    {                                                                                              \
        .name = (text), .ms = (time), .calls = 1                                                   \
    }
#define LOOP(line, time, count)                                                                    \
    {                                                                                              \
        "omp:loop f f.c:" #line, time, count, KIND_OMP_WORK                                        \
    }

/* A run of 0 ms was killed. */
static void write_run(const char *folder, double ms, const struct timed_region *regions)
{
    struct test_process *process = test_process_open(folder, (struct trace_header){0});
    struct tare_stream *stream = test_stream(process, 0);
    uint64_t now = 0;

    for (; regions->name; regions++) {
        uint32_t name = test_define(process, regions->name, regions->kind, 0, "");
        for (int i = 0; i < regions->calls; i++) {
            tare_stream_begin(stream, now, name);
            now += (uint64_t)(regions->ms * MS / regions->calls);
            tare_stream_end(stream, now, 0);
        }
    }
    test_process_close(process, (uint64_t)(ms * MS));
}

struct comparison {
    bool passes;
    char pairs[1024]; /* as in "10>12 ->20 30?40", by lines; "?" is a guess */
    char verdicts[1024];
};

static const char *line_of(const struct measure *measure)
{
    const char *colon = measure ? strrchr(measure->name, ':') : NULL;

    return colon ? colon + 1 : "-";
}

/* Of the folders a and b, which it then removes. */
static struct comparison compare(double limit_percent)
{
    struct diff diff = {.limit_percent = limit_percent};
    struct comparison comparison = {0};
    char *end = comparison.pairs;

    test_capture_log();
    ck_assert_int_eq(diff_read(&diff, "a", "b"), 0);
    pair_list pairs = pair_measures(&diff.a, &diff.b);
    EACH (pair, &pairs)
        end += sprintf(end, "%s%s%c%s", pair == pairs.items ? "" : " ", line_of(pair->a),
                       pair->is_guess ? '?' : '>', line_of(pair->b));
    free(pairs.items);

    struct table_writer writer = {
        .out = fmemopen(comparison.verdicts, sizeof comparison.verdicts, "w"), .format = TABLE_CSV};
    diff_print(&diff, &writer);
    fclose(writer.out);
    comparison.passes = diff_passes(&diff);
    diff_free(&diff);
    remove_tree("a");
    remove_tree("b");
    return comparison;
}

static void expect_pairs(const char *pairs)
{
    struct comparison comparison = compare(NAN);

    ck_assert_str_eq(comparison.pairs, pairs);
}

TEST(loops_are_paired_in_order_though_one_takes_the_line_of_another)
{
    RUN("a", 99, LOOP(10, 5, 1), LOOP(20, 20, 1), LOOP(30, 5, 1));
    RUN("b", 99, LOOP(20, 20, 1), LOOP(30, 20, 1), LOOP(47, 5, 1));
    expect_pairs("10>20 20>30 30>47");
}

TEST(an_added_or_removed_loop_is_found_by_distances_calls_or_times)
{
    RUN("a", 99, LOOP(10, 5, 1), LOOP(17, 5, 1), LOOP(30, 5, 1), LOOP(34, 5, 1));
    RUN("b", 99, LOOP(15, 5, 1), LOOP(22, 5, 1), LOOP(26, 5, 1), LOOP(41, 5, 1), LOOP(45, 5, 1));
    expect_pairs("10>15 17>22 30>41 34>45 ->26");
    RUN("a", 99, LOOP(10, 5, 1), LOOP(20, 5, 2), LOOP(30, 5, 3));
    RUN("b", 99, LOOP(10, 5, 2), LOOP(20, 5, 3));
    expect_pairs("10>- 20>10 30>20");
    RUN("a", 99, LOOP(10, 2, 1), LOOP(20, 30, 1));
    RUN("b", 99, LOOP(10, 9, 1), LOOP(20, 2, 1), LOOP(30, 30, 1));
    expect_pairs("10>20 20>30 ->10");
}

TEST(what_cannot_be_told_apart_is_a_guess)
{
    RUN("a", 99, LOOP(10, 5, 1));
    RUN("b", 99, LOOP(10, 20, 1), LOOP(20, 21, 1));
    ck_assert(compare(10).passes);
    expect_part(test_log(), "guessed");
    RUN("a", 99, LOOP(10, 5, 1), LOOP(20, 5, 1));
    RUN("b", 99, LOOP(10, 5, 1), LOOP(20, 5, 1), LOOP(30, 5, 1));
    expect_pairs("10?20 20?30 -?10");
    RUN("a", 99, LOOP(10, 5, 1), LOOP(20, 9, 2));
    RUN("b", 99, LOOP(10, 9, 2), LOOP(20, 5, 1));
    expect_pairs("10?10 20?20");
    RUN("a", 99, LOOP(10, 5, 1), LOOP(20, 10, 2));
    RUN("b", 99, LOOP(10, 10, 2), LOOP(20, 20, 4));
    expect_pairs("10>10 20>20"); /* only twice the steps */
}

TEST(only_lines_and_addresses_may_differ)
{
    RUN("a", 99, TIMED("step:1", 1), TIMED("x lib.so+0x1f", 2), TIMED("y old/y.c:5", 3));
    RUN("b", 99, TIMED("step:2", 4), TIMED("x lib.so+0xa0", 2), TIMED("y new/y.c:9", 3));
    struct comparison comparison = compare(10);
    expect_part(comparison.verdicts, "\nstep:2,region,,4000000,4000000,,,only in B,0,,1,1,1,,0,0\n"
                                     "step:1,region,1000000,,-1000000,,,only in A,");
    expect_part(comparison.verdicts, ",same,0,1,1,1,1,x lib.so+0x1f,");
    expect_part(comparison.verdicts, ",same,0,1,1,1,1,y old/y.c:5,");
    ck_assert(comparison.passes);
}

TEST(the_run_and_work_that_matters_fail)
{
    static const struct {
        double run_ms, before_ms, after_ms;
        enum trace_kind kind;
        bool passes;
    } cases[] = {{1099, 1, 1, KIND_USER, true},         {1101, 1, 1, KIND_USER, false},
                 {1000, 200, 219, KIND_USER, true},     {1000, 200, 221, KIND_USER, false},
                 {1000, 1, 9, KIND_USER, true},         {1000, 1, 12, KIND_USER, false},
                 {1000, 200, 400, KIND_OMP_SYNC, true}, {500, 400, 200, KIND_USER, true}};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        RUN("a", 1000, {"r", cases[i].before_ms, 1, cases[i].kind});
        RUN("b", cases[i].run_ms, {"r", cases[i].after_ms, 1, cases[i].kind});
        ck_assert_msg(compare(10).passes == cases[i].passes, "case %zu", i);
    }
}

static void write_repeats(double spread_ms)
{
    mkdir("a", 0777);
    for (int i = 0; i < 3; i++) {
        OWNED *a = text_of("a/%d", i);
        OWNED *b = i ? text_of("b/run.%d", i + 1) : text_of("b");
        RUN(a, 100 + i * spread_ms, TIMED("r", 50 + i * spread_ms));
        RUN(b, 130 + i * spread_ms, TIMED("r", 80 + i * spread_ms));
    }
}

TEST(a_change_within_the_spread_of_repeats_is_noise)
{
    write_repeats(20);
    struct comparison comparison = compare(10);
    expect_part(comparison.verdicts, "\nduration,run,120000000,150000000,30000000,453");
    expect_part(comparison.verdicts, ",25,noise,0,,,3,3,");
    ck_assert(comparison.passes);
    expect_part(test_log(), "noise of 37.8% is above the limit");
    write_repeats(1);
    ck_assert(!compare(10).passes);
    expect_part(test_log(), "from 51.0 ms to 81.0 ms: r");
}

/* Both lose 30 ms, give or take 22.7. The limits are 22 ms for the run and 12 ms for the region. */
TEST(the_whole_loss_of_the_run_counts_but_only_the_sure_loss_of_a_region)
{
    write_repeats(10);
    ck_assert(!compare(20).passes);
    expect_part(test_log(), "from 110 ms to 140 ms");
    ck_assert_ptr_null(strstr(test_log(), "ms: r"));
}

TEST(margins_agree_with_the_tables_of_students_t)
{
    struct timing one = {1, 5, 25, 0}, two = {2, 2, 4, 0}, equal = {3, 3, 3, 0};
    struct timing many = {16, 0, 120, 0}, sampled = {1, 100, 10000, 100};

    ck_assert_double_nan(noise_margin(&one, &one));
    ck_assert_double_eq_tol(noise_margin(&two, &equal), 12.706, 0.002);
    ck_assert_double_eq_tol(noise_margin(&two, &two), 4.303 * sqrt(2), 0.002);
    ck_assert_double_eq_tol(noise_margin(&many, &many), 2.042, 0.002);
    ck_assert_double_eq_tol(noise_margin(&one, &two), 12.706 * sqrt(3), 0.002);
    ck_assert_double_eq_tol(noise_margin(&sampled, &sampled), 1.96 * sqrt(200), 0.002);
}

TEST(an_incomplete_trace_never_passes)
{
    RUN("a", 9, TIMED("r", 1));
    RUN("b", 9, TIMED("r", 1));
    RUN("b/run.2", 0, TIMED("r", 1));
    ck_assert(!compare(NAN).passes);
    expect_part(test_log(), "b/run.2 is incomplete, so its times cannot be trusted: a process was");

    RUN("a", 9, TIMED("r", 1));
    test_process_close(open_rank(0, 2, 1), 100);
    ck_assert_int_eq(rename("trace", "b"), 0);
    ck_assert(!compare(NAN).passes);
    expect_part(test_log(), "ranks are missing");
    expect_part(test_log(), "differ in their ranks");

    struct test_process *process = test_process_open("a", (struct trace_header){0});
    test_events(process, 0, "0 begin r; 5 end; 9 drop 3");
    test_process_close(process, 10);
    RUN("b", 9, TIMED("r", 1));
    ck_assert(!compare(NAN).passes);
    expect_part(test_log(), "cannot be trusted: events were dropped");
}
