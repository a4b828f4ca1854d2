/* What is charged for a probe, a hook or an adapter's call, and how sure that is. */
#include "timed_run.h"

/* 500 pairs that are 40 ns apart. */
static void put_pairs(uint64_t start, const char *name, enum trace_kind kind)
{
    for (uint64_t time = start; time < start + 40000; time += 80) {
        begin_region(0, time, name, kind);
        tare_stream_end(test_stream(current_process, 0), time + 40, 0);
    }
}

TEST(the_hooks_of_functions_that_a_budget_switches_off_widen_the_interval)
{
    current_process = test_process_open("trace", (struct trace_header){.flags = FILE_BUDGETED});
    test_events(current_process, 0, "0 cost 100 100");
    put_pairs(1000, "solve", KIND_FUNCTION);
    ck_assert_double_le(close_and_estimate().low, 0.3 * END);
}

/* 1,000 events before the costs are known, and as many after. A read of the clock takes 10 ns. */
static void put_timed_events_in(uint32_t flags, enum trace_kind kind, struct trace_whole_cost cost)
{
    cost.alone = (struct trace_cost){12000, 0, 10000};
    current_process = test_process_open("trace", (struct trace_header){.flags = flags});
    put_pairs(1000, "first", kind);
    PUT_RECORD(current_process, 0, 45000, TRACE_COST, 0, cost);
    put_pairs(50000, "second", kind);
    test_events(current_process, 0, "90000 mark m");
}

static void put_timed_events(enum trace_kind kind, struct trace_whole_cost cost)
{
    put_timed_events_in(0, kind, cost);
}

TEST(an_adapters_timed_calls_are_spread_over_its_events_in_reports_too)
{
    put_timed_events(KIND_OMP_WORK,
                     (struct trace_whole_cost){.adapters[ADAPTER_OMPT] = {1500, 10000}});
    expect_gain(1000 * 15);
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), "second,500,20000,");
    expect_part(report_text("trace", VIEW_FLAT, TABLE_CSV), ",12500");
}

TEST(what_a_runtime_spends_on_a_tool_follows_the_speed_of_the_core)
{
    put_timed_events(KIND_OMP_WORK,
                     (struct trace_whole_cost){.addition_milliticks = 50,
                                               .adapters[ADAPTER_OMPT] = {1000, 10000}});
    expect_gain(1000 * (10 + 330 * 0.05));
}

TEST(a_record_of_costs_that_ends_before_the_cycle_is_still_whole)
{
    struct trace_whole_cost cost = {{12000, 0, 10000}, .adapters[ADAPTER_OMPT] = {1000, 15000}};

    open_process();
    put_pairs(1000, "first", KIND_OMP_WORK);
    tare_stream_put(test_stream(current_process, 0), 45000, TRACE_COST, 0, &cost,
                    offsetof(struct trace_whole_cost, cycle_milliticks));
    put_pairs(50000, "second", KIND_OMP_WORK);
    test_events(current_process, 0, "90000 mark m");
    expect_gain(1000 * 15);
}

static void put_mpi_calls(uint32_t addition_milliticks)
{
    put_timed_events(KIND_MPI, (struct trace_whole_cost){.addition_milliticks = addition_milliticks,
                                                         .adapters[ADAPTER_MPICH] = {1000, 10000}});
}

TEST(mpi_hides_one_read_of_the_clock)
{
    put_mpi_calls(100);
    expect_gain(1000 * (10 + 250 * 0.1 - 10));
}

/* An addition takes 0.1 ns, and a call was timed at 12. */
static void put_calls_on(uint32_t processor_flag, enum trace_kind kind, enum trace_adapter adapter,
                         double additions_a_cycle)
{
    struct trace_whole_cost cost = {.least_milliticks = 10000,
                                    .addition_milliticks = 100,
                                    .cycle_milliticks = lround(100 * additions_a_cycle)};

    cost.adapters[adapter] = (struct trace_adapter_cost){1000, 12000};
    put_timed_events_in(processor_flag, kind, cost);
}

TEST(on_a_free_intel_core_an_mpi_call_costs_what_was_timed)
{
    put_calls_on(FILE_INTEL, KIND_MPI, ADAPTER_MPICH, 4.5);
    expect_gain(1000 * 12);
}

TEST(on_a_half_shared_intel_core_an_mpi_call_also_costs_half_of_the_rest)
{
    put_calls_on(FILE_INTEL, KIND_MPI, ADAPTER_MPICH, 2.8);
    expect_gain(1000 * (12 + 125 * 0.1));
}

TEST(a_free_wide_core_hides_a_part_of_a_call)
{
    put_calls_on(FILE_WIDE_AMD, KIND_OMP_WORK, ADAPTER_OMPT, 4.3);
    expect_gain(1000 * (12 + (330 - 135) * 0.1));
}

TEST(a_half_shared_wide_core_hides_half_as_much)
{
    put_calls_on(FILE_WIDE_AMD, KIND_MPI, ADAPTER_MPICH, 3.6);
    expect_gain(1000 * (12 + (250 - 67.5) * 0.1 - 10));
}

TEST(other_cores_hide_nothing_of_an_openmp_call_however_free_they_are)
{
    put_calls_on(0, KIND_OMP_WORK, ADAPTER_GOMP, 4.3);
    expect_gain(1000 * (12 + 185 * 0.1));
}

TEST(on_a_fast_core_an_mpi_call_still_costs_what_was_timed)
{
    put_mpi_calls(20);
    expect_gain(1000 * 10);
}

TEST(mpi_calls_whose_probes_outlast_the_program_get_the_caveat_of_short_regions)
{
    put_timed_events(KIND_MPI, (struct trace_whole_cost){.adapters[ADAPTER_MPICH] = {1000, 39000}});
    put_pairs(90000, "third", KIND_MPI);
    test_process_close(current_process, 130000);
    ck_assert_uint_eq(estimate_trace().caveats, 1 << CAVEAT_SHORT_REGIONS);
}

/* 1,000 probes that take 20 ns alone, and add at least `least_ns` to a program. */
static void put_short_regions(uint32_t least_ns)
{
    open_process();
    PUT_RECORD(current_process, 0, 0, TRACE_COST, 0,
               (struct trace_whole_cost){{20000, 0, 0}, .least_milliticks = 1000 * least_ns});
    put_pairs(1000, "piece", KIND_USER);
    test_events(current_process, 0, "95000 mark m");
}

TEST(the_interval_of_short_regions_reaches_from_the_least_cost_to_the_whole)
{
    put_short_regions(4);
    struct estimate result = close_and_estimate();
    ck_assert_double_eq_tol(result.compensated, END - 1000 * 4, 0.01);
    ck_assert(result.low < END - 1000 * 20 && result.high > END - 1000 * 4);
    ck_assert_uint_eq(result.caveats, 1 << CAVEAT_SHORT_REGIONS);
}

TEST(a_program_that_waits_for_memory_may_hide_even_the_least_of_a_probe)
{
    put_short_regions(18);
    ck_assert_double_ge(close_and_estimate().high, END - 1000 * 2);
}

/* By their costs in ns. */
static void put_hooks(uint32_t timed, uint32_t least)
{
    put_timed_events(KIND_FUNCTION, (struct trace_whole_cost){
                                        .least_milliticks = 1000 * least,
                                        .adapters[ADAPTER_FUNCTIONS] = {1000, 1000 * timed}});
}

static struct estimate estimate_of_hooks(uint32_t timed, uint32_t least)
{
    put_hooks(timed, least);
    return close_and_estimate();
}

TEST(a_core_with_room_to_spare_hides_much_of_the_clock_read_of_a_hook)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(10, 4).compensated, 1000 * (10 - 4.2), 0.01);
}

TEST(a_busier_core_hides_less_of_it)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(11, 4).compensated, 1000 * (11 + 1.3 - 2.2),
                            0.01);
}

TEST(on_a_free_intel_core_a_hook_costs_a_little_more_than_was_timed)
{
    put_calls_on(FILE_INTEL, KIND_FUNCTION, ADAPTER_FUNCTIONS, 3.6);
    expect_gain(1000 * (12 + 15 * 0.1));
}

TEST(on_a_shared_intel_core_a_hook_costs_more_and_may_cost_half_as_much_again)
{
    put_calls_on(FILE_INTEL, KIND_FUNCTION, ADAPTER_FUNCTIONS, 2);
    struct estimate result = close_and_estimate();
    ck_assert_double_eq_tol(END - result.compensated, 1000 * (12 + 50 * 0.1), 0.01);
    ck_assert_double_le(result.low, END - 1.5 * 1000 * (12 + 50 * 0.1));
}

TEST(a_free_wide_core_hides_a_little_more_of_a_hook)
{
    put_calls_on(FILE_WIDE_AMD, KIND_FUNCTION, ADAPTER_FUNCTIONS, 4.3);
    expect_gain(1000 * (10.3 + 2.6) * 0.93);
}

TEST(a_hook_costs_no_less_than_a_burst_has_shown)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(10, 9).compensated, 1000 * 9, 0.01);
}

TEST(without_a_burst_a_hook_may_cost_less_than_a_probe_alone)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(10, 12).compensated, 1000 * (10 - 4.2), 0.01);
}

TEST(a_longer_hook_also_costs_the_work_that_its_timing_has_hidden)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(12, 8).compensated, 1000 * (10.3 + 2.6), 0.01);
}

TEST(timing_hides_at_most_half_a_clock_read)
{
    ck_assert_double_eq_tol(END - estimate_of_hooks(30, 8).compensated, 1000 * (28.3 + 5), 0.01);
}

TEST(hooks_that_may_be_hidden_whole_may_have_cost_nothing)
{
    struct estimate result = estimate_of_hooks(15, 0);

    ck_assert_double_ge(result.high, END);
    ck_assert(result.caveats >> CAVEAT_SHORT_REGIONS & 1);
}

/* 2,000 hooks of 35.3 ns leave 59,400 ns, and have 15% of doubt by themselves. */
TEST(hooks_that_outlast_the_program_have_more_doubt)
{
    put_hooks(32, 30);
    put_pairs(90000, "solve", KIND_FUNCTION);
    test_events(current_process, 0, "130000 mark m");
    test_process_close(current_process, 130000);
    struct estimate result = estimate_trace();
    ck_assert_double_eq_tol(result.compensated, 130000 - 70600, 0.01);
    ck_assert_double_ge(result.high, 59400 + 0.15 * 70600 + 0.25 * (70600 - 59400));
    ck_assert_double_le(result.low, 59400 - 0.12 * 70600 - 0.75 * (70600 - 29700) + 0.01);
}

TEST(functions_of_an_earlier_release_have_both_caveats)
{
    open_process();
    test_events(current_process, 0, "0 cost 100 100");
    put_pairs(1000, "solve", KIND_FUNCTION);
    ck_assert_uint_eq(close_and_estimate().caveats,
                      1 << CAVEAT_INSTRUMENTED | 1 << CAVEAT_OLD_COSTS);
}
