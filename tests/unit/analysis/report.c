/* The sums of a report, and how it writes names. */
#include "analysis/export/export.h"
#include "analysis/output/text.h"
#include "jobs.h"

static struct test_process *open_process(void)
{
    return test_process_open("trace", (struct trace_header){0});
}

TEST(recursion_counts_once_and_the_tree_keeps_each_level)
{
    struct test_process *process = open_process();

    test_events(process, 0,
                "0 begin f; 10 begin f; 20 begin g; 25 end; 30 end; 40 end; 50 begin g");
    test_process_close(process, 57);
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), "name,calls,total_ns,self_ns,");
    expect_part(
        report_text("trace", VIEW_FLAT, TABLE_CSV),
        "\nf,2,40,35,40,0,region,20,20,40,40,40,,,0,0\ng,2,12,12,12,1,region,5,5,7,7,7,,,0,0\n");
    expect_part(report_text("trace", VIEW_TREE, TABLE_CSV),
                "\nf,1,40,20,40,0,0,0,f\nf,1,20,15,20,0,1,0,\"f;f\"\ng,1,5,5,5,0,2,0,\"f;f;g\"\n"
                "g,1,7,7,7,1,0,0,g\n");
}

TEST(a_parent_is_corrected_for_its_children_and_for_stalls)
{
    struct test_process *process = open_process();

    test_events(
        process, 0,
        "0 cost 10000 0; 100 begin parent; 120 begin child; 125 end; 300 stall 100; 400 end");
    test_process_close(process, 400);
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), "\nparent,1,300,295,170,");
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), "\nchild,1,5,5,0,");
}

TEST(tallies_stand_for_the_calls_that_were_thinned_out)
{
    struct test_process *process = open_process();

    test_events(process, 0, "0 begin a; 10 end");
    test_tally(process, 0, "a", 100, 900, 800);
    test_events(process, 1, "0 begin a; 10 end");
    test_process_close(process, 10);
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), "\na,101,910,810,,");
    expect_part(report_text("trace", VIEW_THREADS, TABLE_CSV), "thread 101,a,1,10,10,");
}

TEST(percentiles_are_within_their_stated_error)
{
    struct histogram histogram = {0};

    for (int64_t i = 1; i <= 10000; i++)
        histogram_add(&histogram, 997 * i);
    for (int percent = 1; percent < 100; percent++)
        ck_assert_double_eq_tol(histogram_percentile(&histogram, percent) / (99700.0 * percent), 1,
                                0.016);
    histogram_free(&histogram);
}

TEST(energy_is_interpolated_and_counts_each_zone_and_moment_once)
{
    struct test_process *sampler =
        test_process_open("trace", (struct trace_header){.flags = FILE_SAMPLER});
    struct test_process *process = open_process();
    struct test_process *elsewhere =
        test_process_open("trace", (struct trace_header){.host = "other"});

    test_define(sampler, "package", KIND_COUNTER, 0, "uJ");
    test_define(sampler, "dram", KIND_COUNTER, 0, "uJ");
    test_define(sampler, "core", KIND_COUNTER, NAME_MIRROR, "uJ");
    test_define(sampler, "tx", KIND_COUNTER, 0, "bytes");
    test_events(
        sampler, 0,
        "0 sample package 0; 0 sample dram 0; 0 sample core 0; 0 sample tx 0; 100 sample package "
        "8000000; 100 sample dram 2000000; 100 sample core 5000000; 100 sample tx 1000; 200 sample "
        "package 28000000; 200 sample dram 2000000; 200 sample core 9000000; 200 sample tx 1000");
    test_events(process, 0, "50 begin a; 125 end");
    test_events(process, 1, "60 begin a; 150 end");
    test_events(elsewhere, 0, "0 begin a; 200 end");
    test_process_close(sampler, 200);
    test_process_close(process, 200);
    test_process_close(elsewhere, 200);
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), ",200,15,500,0,1\n");
    ck_assert(!strstr(report_text("trace", VIEW_FLAT, TABLE_TEXT), "joules")); /* it is too short */
    expect_part(report_text("trace", VIEW_COUNTERS, TABLE_CSV), "\npackage,node,uJ,28000000,");
}

TEST(a_team_is_split_into_work_waiting_and_runtime)
{
    struct test_process *process = open_process();

    put_member(process, 0, 7, 0, 10, NULL, 110, 320);
    put_member(process, 1, 7, 0, 15, NULL, 315, 320);
    test_process_close(process, 400);
    expect_part(report_text("trace", VIEW_OPENMP, TABLE_CSV),
                "\nomp:parallel,1,2,320,400,215,0,25,100,33.3");
}

TEST(any_bytes_stay_text)
{
    static const char *const fields[][2] = {
        {"=1+1", "'=1+1"},
        {" @x", "' @x"},
        {"a,\"b\"", "\"a,\"\"b\"\"\""},
        {"\xff\xc3\xa9\xed\xa0\x80", "\\xff\xc3\xa9\\xed\\xa0\\x80"},
        {"\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"},
        {"", ""}};
    OWNED *printable = text_printable("a\033[2J\n\xc2\x9b;", ";");

    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        OWNED *field = text_csv(fields[i][0]);
        ck_assert_str_eq(field, fields[i][1]);
    }
    ck_assert_str_eq(printable, "a\\x1b[2J\\x0a\\xc2\\x9b\\x3b");
}

/* A quote would end the name, a comma would split pj_dump's field, and # would start a comment. */
TEST(a_name_in_paje_has_none_of_its_special_characters)
{
    OWNED *spelled = paje_format.spell("f(\"a\", #2)");

    ck_assert_str_eq(spelled, "\"f(\\x22a\\x22\\x2c \\x232)\"");
}

/* Four teams take `all` ns, of which one of weight 2 is sampled with 10. */
static void write_sampled_teams(uint64_t all)
{
    struct test_process *process = open_process();
    struct tare_tallies tallies = {0};
    uint32_t task = test_define(process, "omp:implicit_task f", KIND_OMP, 0, NULL);

    test_events(process, 0, "0 begin outer");
    PUT_RECORD(process, 0, 0, OPENMP_WEIGHT, 0, (struct openmp_weight){2, task});
    tare_stream_begin(test_stream(process, 0), 0, task);
    test_events(process, 0, "2 begin own; 5 end; 10 end; 1000 end");
    struct trace_tally *tally =
        tare_tallies_add(&tallies, test_stream(process, 0), TALLY_SAMPLING, task, 0);
    tally->calls = 4;
    tally->all_ticks = all;
    tally->sampled_calls = 2;
    tally->sampled_ticks = 20;
    tare_tallies_close(&tallies, test_file(process));
    test_process_close(process, 1000);
}

TEST(samples_are_scaled_to_the_exact_calls_and_time)
{
    write_sampled_teams(60);
    expect_part(
        report_text("trace", VIEW_TREE, TABLE_CSV),
        "\nouter,1,1000,,1000,0,0,0,outer\n"
        "omp:implicit_task f,4,60,42,60,0,1,1,\"outer;omp:implicit_task f\"\nown,1,3,3,3,0,2,0,");
}

TEST(time_that_is_unlike_the_samples_is_not_blamed_on_them)
{
    struct trace *trace;

    write_sampled_teams(900);
    expect_part(report_text("trace", VIEW_TREE, TABLE_CSV), "\nomp:implicit_task f,4,40,28,");
    ck_assert_int_eq(trace_open("trace", &trace), 0);
    test_capture_log();
    trace_give_notices(trace, tare_log);
    expect_part(test_log(), "860 ns of the parallel region at f are in no estimate");
    trace_close(trace);
}
