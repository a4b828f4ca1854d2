/* How the time divides, the efficiencies and the placement, on traces with chosen times. */
#include "analysis/efficiency/figures.h"
#include "analysis/efficiency/placement.h"
#include "jobs.h"

/* Thread 0 is the main one. The names of the adapters get their kinds. */
static struct test_process *open_with(struct trace_header header)
{
    static const struct {
        const char *name;
        enum trace_kind kind;
    } openmp[] = {{OPENMP_PARALLEL, KIND_OMP},     {OPENMP_IMPLICIT_TASK, KIND_OMP},
                  {OPENMP_THREAD, KIND_OMP},       {OPENMP_IDLE, KIND_OMP},
                  {OPENMP_BARRIER, KIND_OMP_SYNC}, {OPENMP_EXECUTE, KIND_OMP_TASK}};
    static const char *const mpi[] = {"MPI_Init", "MPI_Finalize", "MPI_Barrier"};

    header.pid = 100;
    struct test_process *process = test_process_open("trace", header);
    for (size_t i = 0; i < COUNT_OF(openmp); i++)
        test_define(process, openmp[i].name, openmp[i].kind, 0, "");
    for (size_t i = 0; header.ranks && i < COUNT_OF(mpi); i++)
        test_define(process, mpi[i], KIND_MPI, 0, "");
    return process;
}

static struct test_process *open_alone(void)
{
    return open_with((struct trace_header){0});
}

/* With no OpenMP. */
static struct test_process *open_plain_rank(int rank, int ranks)
{
    struct test_process *process =
        test_process_open("trace", (struct trace_header){.pid = 100, .rank = rank, .ranks = ranks});

    test_define(process, "MPI_Init", KIND_MPI, 0, "");
    test_define(process, "MPI_Finalize", KIND_MPI, 0, "");
    return process;
}

static void start_worker(struct test_process *process, unsigned thread, int time)
{
    test_events(process, thread, "%d begin omp:thread", time);
}

/* Threads 0 and `worker` work from `fork` until their arrivals. */
static void put_team(struct test_process *process, unsigned worker, int fork, int master_arrives,
                     int worker_arrives, int join)
{
    test_events(process, 0,
                "%d begin omp:parallel; %d begin omp:implicit_task; %d begin omp:barrier; %d end; "
                "%d end; %d end",
                fork, fork, master_arrives, join, join, join);
    test_events(
        process, worker,
        "%d begin omp:implicit_task; %d begin omp:barrier; %d end; %d end; %d begin omp:idle", fork,
        worker_arrives, join, join, join);
}

/* The ns of each part in the order of enum time_part, and then the number of threads. */
static const char *time_text(void)
{
    static char text[256];
    struct report report = {.views = VIEW_EFFICIENCY};

    ck_assert_int_eq(trace_open("trace", &report.trace), 0);
    ck_assert_int_eq(report_read(&report), 0);
    struct division time = divide_time(&report.profile.uses, &report.mpi_sums, true);
    size_t length = 0;
    for (enum time_part part = 0; part < PARTS; part++) {
        if (isnan(time.parts[part]))
            length += sprintf(text + length, "- ");
        else
            length += sprintf(text + length, "%.0f ", time.parts[part]);
    }
    sprintf(text + length, "on %d", (int)time.threads);
    report_free(&report);
    trace_close(report.trace);
    return text;
}

static const char *efficiency_csv(void)
{
    return report_text("trace", VIEW_EFFICIENCY, TABLE_CSV);
}

TEST(a_serial_section_before_the_first_probe_counts)
{
    struct test_process *process = open_alone();

    tare_file_property(test_file(process), TRACE_BEFORE, "600");
    start_worker(process, 1, 0);
    put_team(process, 1, 0, 400, 400, 400);
    test_process_close(process, 400);
    ck_assert_str_eq(time_text(), "1400 - 0 600 - - on 2");
    expect_part(efficiency_csv(), "model,parallel,load_balance,communication,serial,");
    expect_part(efficiency_csv(), "\nOpenMP,0.7,0.7,1,0.6,,,0,\n");
    expect_part(report_text("trace", VIEW_SUMMARY, TABLE_JSON), "\"duration_ns\": 400,");
}

TEST(an_uneven_loop_lowers_the_load_balance)
{
    struct test_process *process = open_alone();

    start_worker(process, 1, 0);
    put_team(process, 1, 0, 200, 800, 1000);
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "1000 - 0 1000 - - on 2");
    expect_part(efficiency_csv(), "\nOpenMP,0.5,0.625,0.8,0,,,0,\n");
}

TEST(tasks_in_a_barrier_and_inner_teams_are_computation)
{
    struct test_process *process = open_alone();

    test_events(process, 0,
                "100 begin omp:parallel; 110 begin omp:implicit_task; "
                "200 begin omp:parallel; 220 begin omp:implicit_task; 300 end; 300 end; "
                "400 begin omp:barrier; 450 begin omp:execute; 750 end; 900 end; 900 end; 900 end");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "770 - 30 200 - - on 1");
    expect_part(efficiency_csv(), "\nOpenMP,0.77,1,0.77,0.2,");
}

TEST(workers_that_follow_each_other_count_as_one_and_unused_ones_as_none)
{
    struct test_process *process = open_alone();

    start_worker(process, 1, 0);
    put_team(process, 1, 0, 400, 400, 400);
    test_events(process, 1, "600 end; 600 end; 600 exit");
    tare_stream_close(test_stream(process, 2));
    tare_stream_open(test_stream(process, 2), test_file(process), 102, 500);
    start_worker(process, 2, 500);
    put_team(process, 2, 500, 1000, 1000, 1000);
    test_events(process, 3, "0 begin omp:thread; 0 begin omp:idle");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "1900 - 0 100 - - on 2");
}

TEST(tares_cost_is_taken_out_of_the_part_in_which_it_lay)
{
    struct test_process *process = open_plain_rank(0, 1);

    test_events(process, 0, "0 cost 10000 0; 100 begin MPI_Init; 300 end; 700 stall 50");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "740 190 - 0 70 - on 1");
}

static void put_uneven_job(int ranks)
{
    for (int rank = 0; rank < 2; rank++) {
        struct test_process *process = open_plain_rank(rank, ranks);
        test_events(process, 0, "0 begin MPI_Init; 500 end");
        put_barrier(process, rank ? 1300 : 700, 1500, 0);
        test_events(process, 0, "1500 begin MPI_Finalize; 1600 end");
        test_process_close(process, 1600);
    }
}

TEST(an_uneven_job_is_measured_between_init_and_finalize_and_without_its_script)
{
    struct test_process *script = test_process_open("trace", (struct trace_header){0});

    test_events(script, 0, "0 begin job; 9000 end");
    test_process_close(script, 9000);
    put_uneven_job(2);
    ck_assert_str_eq(time_text(), "1000 1600 - 600 - - on 2");
    expect_part(efficiency_csv(), "\nMPI,0.5,0.625,0.8,,1,0.8,0,\n");
}

TEST(missing_ranks_make_estimates)
{
    put_uneven_job(3);
    expect_part(efficiency_csv(), "\nMPI,0.5,0.625,0.8,,,,1,ranks are missing\n");
}

TEST(imbalance_that_moves_is_serialisation)
{
    for (int rank = 0; rank < 2; rank++) {
        struct test_process *process = open_plain_rank(rank, 2);
        put_barrier(process, rank ? 500 : 100, 500, 0);
        put_barrier(process, rank ? 600 : 1000, 1000, 1);
        test_process_close(process, 1000);
    }
    expect_part(efficiency_csv(), "\nMPI,0.6,1,0.6,,0.6,1,0,\n");
}

TEST(the_rows_of_a_hybrid_program_multiply)
{
    for (int rank = 0; rank < 2; rank++) {
        struct test_process *process = open_with((struct trace_header){.rank = rank, .ranks = 2});
        int join = rank ? 1000 : 600;
        start_worker(process, 1, 200);
        put_team(process, 1, 200, join, rank ? 600 : 400, join);
        put_barrier(process, join, 1000, 0);
        test_process_close(process, 1000);
    }
    ck_assert_str_eq(time_text(), "2200 0 0 1800 - - on 4");
    expect_part(efficiency_csv(), "\nMPI+OpenMP,0.55,0.55,1,0.25,,,0,\nMPI,0.8,0.8,1,,1,1,0,\n"
                                  "OpenMP,0.6875,0.6875,1,0.25,,,0,\n");
}

/* No thread computes for more than 500, but the rank is in MPI for only 200. */
TEST(threads_that_take_turns_keep_their_rank_outside_mpi)
{
    struct test_process *process = open_plain_rank(0, 1);

    test_define(process, "pthread:join", KIND_PTHREAD, 0, "");
    test_events(process, 0, "300 begin pthread:join; 800 end");
    put_barrier(process, 800, 1000, 0);
    tare_stream_close(test_stream(process, 1));
    tare_stream_open(test_stream(process, 1), test_file(process), 101, 300);
    test_events(process, 1, "300 begin work; 800 end; 800 exit");
    test_process_close(process, 1000);
    expect_part(efficiency_csv(), "\nMPI,0.8,1,0.8,");
}

TEST(mpi_inside_a_team_is_not_parallel_time_but_its_callback_is)
{
    struct test_process *process = open_with((struct trace_header){.ranks = 1});

    test_events(process, 0,
                "0 begin main; 300 begin omp:parallel; 300 begin omp:implicit_task; "
                "400 begin MPI_Barrier; 500 begin callback; 600 end; 900 end; 1000 end; 1000 end");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "600 400 0 0 - - on 1");
    expect_part(efficiency_csv(), "\nMPI+OpenMP,0.6,1,0.6,0.5,");
}

TEST(a_helper_thread_that_sleeps_is_left_out_and_one_that_works_is_not)
{
    struct test_process *process = open_plain_rank(0, 1);

    test_events(process, 0, "0 begin MPI_Init; 100 end");
    test_events(process, 1, "0 thread progress");
    test_events(process, 2, "0 thread writer");
    tare_file_property(test_file(process), TRACE_PLACEMENT, "101 1000 2 0 0-1");
    tare_file_property(test_file(process), TRACE_PLACEMENT, "102 1000 990 0 0-1");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "1900 100 - 0 - - on 2");
}

TEST(a_summary_has_neither_waits_nor_a_cost)
{
    struct test_process *process = test_process_open(
        "trace", (struct trace_header){.pid = 100, .ranks = 1, .flags = FILE_SUMMARY});

    test_define(process, "MPI_Recv", KIND_MPI, 0, "");
    test_tally(process, 0, "MPI_Recv", 5, 250, 250);
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "750 250 - - - - on 1");
    expect_part(report_text("trace", VIEW_EFFICIENCY, TABLE_TEXT), "MPI includes its waits");
    expect_part(efficiency_csv(), "\nMPI,0.75,1,0.75,,,,0,\n");
}

TEST(what_a_pause_may_hide_is_not_computation)
{
    struct test_process *process = test_process_open(
        "trace", (struct trace_header){.pid = 100, .ranks = 1, .control = 2 * CONTROL_EPOCH});

    put_barrier(process, 100, 200, 0);
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "- 100 - - - 900 on 1");
    expect_part(efficiency_csv(), "\nMPI,,,,,,,1,recording was partly off\n");
}

TEST(dropped_events_leave_no_efficiency)
{
    struct test_process *process = open_alone();

    start_worker(process, 1, 0);
    put_team(process, 1, 0, 400, 400, 400);
    test_events(process, 1, "900 drop 7");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "- - - - - 2000 on 2");
    expect_part(efficiency_csv(), "\nOpenMP,,,,,,,1,events were lost\n");
}

TEST(without_waits_only_the_serial_fraction_is_known)
{
    struct test_process *process = open_with((struct trace_header){.control = 1 << KIND_OMP_SYNC});

    test_events(process, 0,
                "250 begin omp:parallel; 250 begin omp:implicit_task; 1000 end; 1000 end");
    test_process_close(process, 1000);
    expect_part(efficiency_csv(), "\nOpenMP,,,,0.25,,,1,waits of threads are missing\n");
}

TEST(with_only_mpi_recorded_its_row_is_known)
{
    struct test_process *process =
        open_with((struct trace_header){.ranks = 1, .control = CONTROL_KINDS ^ 1 << KIND_MPI});

    put_barrier(process, 100, 300, 0);
    test_events(process, 1, "0 begin seems_busy; 1000 end");
    test_process_close(process, 1000);
    expect_part(efficiency_csv(), "\nMPI+OpenMP,,,,,,,1,waits of threads are missing\nMPI,0.8,");
}

TEST(a_wait_for_a_mutex_is_waiting)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){.pid = 100});

    test_define(process, "mutex", KIND_PTHREAD, 0, "");
    test_events(process, 0, "100 begin mutex; 400 end");
    test_events(process, 1, "500 exit");
    test_process_close(process, 1000);
    ck_assert_str_eq(time_text(), "1200 - - 300 - - on 2");
}

/* A process of one second, with a thread for each placement. */
static void put_placed(int rank, int ranks, const char *first, const char *second)
{
    struct test_process *process = open_plain_rank(rank, ranks);
    const char *placements[] = {first, second};

    for (unsigned thread = 0; thread < 2 && placements[thread]; thread++) {
        OWNED *text = text_of("%u 1000000000 %s", 100 + thread, placements[thread]);
        test_events(process, thread, "0 mark here");
        tare_file_property(test_file(process), TRACE_PLACEMENT, text);
    }
    test_process_close(process, 1000000000);
}

static const char *warning(void)
{
    test_capture_log();
    efficiency_csv();
    return test_log();
}

#define HALF_READY "500000000 400000000 "

#ifdef HAVE_YAJL
#define BINDING_3 "\"binding\": \"3\", "
#else /* the command then refuses --json, so nothing quotes text for it */
#define BINDING_3 "\"binding\": 3, "
#endif

TEST(threads_of_a_rank_on_one_processor_are_named)
{
    put_placed(0, 2, HALF_READY "3", HALF_READY "3");
    put_placed(1, 2, "999000000 0 4", NULL);
    expect_part(warning(), "2 threads of rank 0 are bound to processor 3 and waited up to 40%");
    expect_part(report_text("trace", VIEW_EFFICIENCY, TABLE_JSON),
                BINDING_3 "\"duration_ns\": 1000000000, \"off_processor_ns\": 500000000, "
                          "\"ready_ns\": 400000000}");
}

TEST(ranks_that_share_processors_are_counted_without_their_helpers)
{
    for (int rank = 0; rank < 4; rank++)
        put_placed(rank, 4, rank ? HALF_READY "0-1,5" : HALF_READY "0", "1000 50 0-7");
    expect_part(warning(), "4 ranks share 3 processors on node");
}

TEST(waiting_with_enough_processors_is_not_blamed_on_the_binding)
{
    put_placed(0, 1, HALF_READY "0-1", HALF_READY "0-1");
    expect_part(warning(), "though each could have its own");
}

TEST(a_sleeping_thread_on_the_same_processor_gives_no_warning)
{
    put_placed(0, 1, "990000000 5000000 0", "1000 5000000 0");
    ck_assert_str_eq(warning(), "");
}

TEST(a_placement_that_is_damaged_or_missing_is_absent)
{
    put_placed(0, 1, "-1 -1 0-99999999999", "x");
    expect_part(report_text("trace", VIEW_EFFICIENCY, TABLE_JSON),
                "\"binding\": null, \"duration_ns\": 1000000000, \"off_processor_ns\": null, "
                "\"ready_ns\": null},");
}
