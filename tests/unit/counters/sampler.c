/* The ways of reading that TARE_READ chooses: by the sampler's thread, and in batches. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counters/lock.h"
#include "counters/mode.h"
#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"

static bool comes_to(struct events events, const char *wanted)
{
    for (int tries = 0; tries < 20000 && strcmp(read_events(events), wanted) != 0; tries++)
        usleep(1000);
    return strcmp(read_events(events), wanted) == 0;
}

/* Under the lock, so that the sampler does not see the file half written. */
static void change(const char *path, int value)
{
    COUNTERS_LOCKED;

    put(path, "%d", value);
}

TEST(modes_are_read_as_people_type_them)
{
    setenv("TARE_READ", " Sampled: 5 ms", 1);
    ck_assert_int_eq(tare_read_mode().period_ns, 5000000);
    setenv("TARE_READ", "BATCH", 1);
    ck_assert_int_eq(tare_read_mode().way, READ_BATCH);
    setenv("TARE_READ", "sampled:0", 1);
    test_capture_log();
    ck_assert_int_eq(tare_read_mode().way, READ_DIRECT);
    expect_log(1, "TARE_READ=sampled:0");
}

THREADED_TEST(a_sampled_read_touches_no_file_but_start_and_reset_do)
{
    setenv("TARE_READ", "sampled:1h", 1);
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a");
    change("a", 5);
    faults[CALL_READ].calls = 0;
    expect_read(events, "0");
    ck_assert_int_eq(faults[CALL_READ].calls, 0);
    events.source->reset(events.set);
    change("a", 7);
    const long long *values;
    events.source->read_fresh(events.set, &values);
    ck_assert_int_eq(values[0], 2);
    end_events(events);
}

THREADED_TEST(one_thread_serves_all_sets_and_ends_with_the_last)
{
    setenv("TARE_READ", "sampled:1ms", 1);
    put("a", "1");
    put(PORT("efa_0") "hw_counters/tx_bytes", "1");
    struct events first = start_events("sysfs:::counter:a");
    int threads = running_threads();
    struct events second = start_events("infiniband:::efa_0_1:tx_bytes");
    ck_assert_int_eq(running_threads(), threads);
    change("a", 4);
    change(PORT("efa_0") "hw_counters/tx_bytes", 9);
    ck_assert(comes_to(first, "3") && comes_to(second, "8"));
    end_events(first);
    end_events(second);
    for (int tries = 0; tries < 5000 && running_threads() == threads; tries++)
        usleep(1000);
    ck_assert_int_eq(running_threads(), threads - 1);
}

THREADED_TEST(an_overdue_value_is_flagged_stale)
{
    setenv("TARE_READ", "sampled:1ms", 1);
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a:status");
    struct saved_interruptions stuck = counters_lock();
    bool stale = comes_to(events, "8");
    counters_unlock(&stuck);
    ck_assert(stale && comes_to(events, "0"));
    end_events(events);
}

/* qemu-user cannot start a thread in the child of a process that has several. */
TAGGED_TEST(the_sampler_takes_no_signal_and_survives_fork, "native")
{
    sigset_t alarm_only;
    int status;

    setenv("TARE_READ", "sampled:1ms", 1);
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a");
    sigemptyset(&alarm_only);
    sigaddset(&alarm_only, SIGUSR1);
    sigprocmask(SIG_BLOCK, &alarm_only, NULL);
    kill(getpid(), SIGUSR1); /* fatal if the sampler took it */
    if (!fork()) {
        read_events(events);
        change("a", 3);
        _exit(!comes_to(events, "2"));
    }
    wait(&status);
    ck_assert_int_eq(status, 0);
    end_events(events);
}

TEST(a_wrapping_counter_is_polled_whatever_the_period)
{
    setenv("TARE_READ", "sampled:1h", 1);
    put("class/powercap/intel-rapl:0/name", "package-0");
    put("class/powercap/intel-rapl:0/max_energy_range_uj", "1000");
    put("class/powercap/intel-rapl:0/energy_uj", "100");
    struct events events = start_events("sysfs:::powercap:package-0:energy_uj");
    change("class/powercap/intel-rapl:0/energy_uj", 900);
    ck_assert(comes_to(events, "800"));
    change("class/powercap/intel-rapl:0/energy_uj", 200);
    ck_assert(comes_to(events, "1100"));
    end_events(events);
}

TEST(batch_reads_a_replaced_root_with_pread)
{
    setenv("TARE_READ", "batch", 1);
    put(NET("lo") "tx_bytes", "1");
    put(NET("lo") "rx_bytes", "1");
    put(NET("lo") "rx_packets", "1");
    struct events events =
        start_events("sysfs:::net:lo:tx_bytes,net:lo:rx_bytes,net:lo:rx_packets");
    put(NET("lo") "rx_bytes", "3");
    expect_read(events, "0 2 0");
    end_events(events);
}
