/* PAPI's verbs, through the real libpapi and the shared libtare. */
#include <papi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

#include "support/events.h"

#define OK(call) ck_assert_int_eq(call, PAPI_OK)
#define A "sysfs:::counter:a"
#define B "sysfs:::counter:b"
#define C "sysfs:::counter:c"

static void put_all(int factor)
{
    put("a", "%d", factor);
    put("b", "%d", 10 * factor);
    put("c", "%d", 100 * factor);
}

static void initialise(void)
{
    put_all(0);
    ck_assert_int_eq(PAPI_library_init(PAPI_VER_CURRENT), PAPI_VER_CURRENT);
}

static int set_of(const char *first, const char *second)
{
    int set = PAPI_NULL;

    OK(PAPI_create_eventset(&set));
    OK(PAPI_add_named_event(set, first));
    OK(PAPI_add_named_event(set, second));
    return set;
}

static void expect_values(int set, long long first, long long second)
{
    long long values[2];

    OK(PAPI_read(set, values));
    ck_assert_int_eq(values[0], first);
    ck_assert_int_eq(values[1], second);
}

TEST(start_read_accum_reset_stop_and_cleanup)
{
    long long values[2] = {1000, 1000};

    initialise();
    int before = open_descriptors(), set = set_of(A, B);
    put_all(1);
    OK(PAPI_start(set));
    put_all(2);
    expect_values(set, 1, 10);
    OK(PAPI_accum(set, values));
    ck_assert_int_eq(values[1], 1010);
    put_all(4);
    expect_values(set, 2, 20);
    OK(PAPI_reset(set));
    put_all(7);
    OK(PAPI_stop(set, values));
    ck_assert_int_eq(values[1], 30);
    OK(PAPI_cleanup_eventset(set));
    OK(PAPI_destroy_eventset(&set));
    ck_assert_int_eq(open_descriptors(), before);
    PAPI_shutdown();
}

TEST(removing_the_first_event_leaves_the_others_right)
{
    int code;

    initialise();
    int set = set_of(A, B);
    OK(PAPI_event_name_to_code(C, &code));
    OK(PAPI_add_event(set, code));
    OK(PAPI_remove_named_event(set, A));
    OK(PAPI_start(set));
    put_all(1);
    expect_values(set, 10, 100);
    OK(PAPI_stop(set, NULL));
    OK(PAPI_add_named_event(set, A));
    OK(PAPI_remove_event(set, code));
    OK(PAPI_start(set));
    put_all(3);
    expect_values(set, 20, 2);
    PAPI_shutdown();
}

TEST(a_failed_add_or_read_loses_no_other_event)
{
    long long values[2];

    initialise();
    int set = set_of(A, B);
    put("c", "N/A");
    ck_assert_int_eq(PAPI_add_named_event(set, C), PAPI_ESYS);
    ck_assert_int_eq(PAPI_add_named_event(set, "sysfs:::counter:none"), PAPI_ENOEVNT);
    OK(PAPI_start(set));
    put_all(1);
    expect_values(set, 1, 10);
    put_all(2);
    put("a", "gone");
    ck_assert_int_eq(PAPI_read(set, values), PAPI_ESYS);
    expect_values(set, 1, 20);
    OK(PAPI_stop(set, values));
    PAPI_shutdown();
}

TEST(sets_take_turns_and_components_run_side_by_side)
{
    put(PORT("efa_0") "hw_counters/tx_bytes", "0");
    initialise();
    int first = set_of(A, B), second = set_of(C, A),
        other = set_of("infiniband:::efa_0_1:tx_bytes", "infiniband:::all:tx_bytes");
    OK(PAPI_start(other));
    OK(PAPI_start(first));
    put_all(1);
    expect_values(first, 1, 10);
    OK(PAPI_stop(first, NULL));
    OK(PAPI_start(second));
    put_all(3);
    put(PORT("efa_0") "hw_counters/tx_bytes", "250");
    expect_values(second, 200, 2);
    expect_values(other, 250, 250);
    PAPI_shutdown();
}

static void *count_own_calls(void *calls)
{
    OK(PAPI_register_thread());
    int set = set_of("timing:::region:work:calls", "timing:::region:never:calls"),
        counters = set_of(A, "sysfs:::gauge:c");
    OK(PAPI_start(set));
    OK(PAPI_start(counters));
    for (long i = 0; i < (long)calls; i++) {
        TARE_SCOPE("work");
    }
    expect_values(set, (long)calls, 0);
    expect_values(counters, 0, 100);
    OK(PAPI_stop(set, NULL));
    OK(PAPI_stop(counters, NULL));
    OK(PAPI_unregister_thread());
    return NULL;
}

TEST(sixteen_threads_count_independently_and_shutdown_closes_their_files)
{
    pthread_t threads[16];
    int before = open_descriptors();

    initialise();
    put_all(1);
    OK(PAPI_thread_init(pthread_self));
    for (long i = 0; i < 16; i++)
        pthread_create(&threads[i], NULL, count_own_calls, (void *)i);
    for (int i = 0; i < 16; i++)
        pthread_join(threads[i], NULL);
    PAPI_shutdown();
    ck_assert_int_eq(open_descriptors(), before);
}

TEST(a_child_reads_on_or_starts_afresh)
{
    int status;

    initialise();
    int set = set_of(A, B);
    OK(PAPI_start(set));
    if (!check_fork()) {
        put_all(1);
        expect_values(set, 1, 10);
        initialise();
        set = set_of(B, C);
        OK(PAPI_start(set));
        put_all(2);
        expect_values(set, 20, 200);
        _exit(0);
    }
    wait(&status);
    ck_assert_int_eq(status, 0);
    expect_values(set, 2, 20);
    PAPI_shutdown();
}

TEST(a_device_may_go_between_shutdown_and_init)
{
    allow_papi_to_restart();
    for (int round = 0; round < 3; round++) {
        int code;
        put(NET("eth9") "tx_bytes", "0");
        if (round == 1)
            unlink("sys/" NET("eth9") "tx_bytes");
        initialise();
        ck_assert_int_eq(PAPI_event_name_to_code("sysfs:::net:eth9:tx_bytes", &code),
                         round == 1 ? PAPI_ENOEVNT : PAPI_OK);
        int set = set_of(A, B);
        OK(PAPI_start(set));
        put_all(1);
        expect_values(set, 1, 10);
        PAPI_shutdown();
    }
}

static volatile sig_atomic_t overflows;

static void on_overflow(int set, void *address, long long vector, void *context)
{
    (void)set;
    (void)address;
    (void)context;
    overflows += vector == 1;
}

TEST(software_overflow_fires)
{
    long long values[2];
    int code;

    initialise();
    int set = set_of(A, B);
    OK(PAPI_event_name_to_code(A, &code));
    OK(PAPI_overflow(set, code, 5, PAPI_OVERFLOW_FORCE_SW, on_overflow));
    OK(PAPI_start(set));
    put_all(7);
    while (!overflows)
        OK(PAPI_read(set, values));
    OK(PAPI_stop(set, values));
    ck_assert_int_eq(values[0], 7);
    PAPI_shutdown();
}

TEST(a_multiplexed_set_reads_exactly)
{
    int set = PAPI_NULL;

    initialise();
    OK(PAPI_multiplex_init());
    OK(PAPI_create_eventset(&set));
    OK(PAPI_add_named_event(set, A));
    OK(PAPI_set_multiplex(set));
    OK(PAPI_add_named_event(set, B));
    OK(PAPI_start(set));
    put_all(1);
    expect_values(set, 1, 10);
    PAPI_shutdown();
}

/* For LeakSanitizer: PAPI never frees the sets of other threads. */
const char *__lsan_default_suppressions(void)
{
    return "leak:_papi_hwi_create_eventset\nleak:_papi_hwi_assign_eventset\n";
}
