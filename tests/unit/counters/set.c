/* What a set reads when counters are reset, files fail, or the program closes our descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/array.h"
#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"

TEST(a_decrease_is_a_reset_and_flagged)
{
    put("a", "1000");
    struct events events = start_events("sysfs:::counter:a,counter:a:status");
    expect_read(events, "0 0");
    put("a", "1250");
    expect_read(events, "250 0");
    put("a", "40");
    expect_read(events, "290 2");
    events.source->reset(events.set);
    expect_read(events, "0 0");
    end_events(events);
}

TEST(sets_share_a_descriptor_and_not_a_baseline)
{
    put("a", "10");
    int before = open_descriptors();
    struct events first = start_events("sysfs:::counter:a");
    put("a", "15");
    struct events second = start_events("sysfs:::counter:a,gauge:a");
    ck_assert_int_eq(open_descriptors(), before + 1);
    put("a", "17");
    second.source->reset(second.set);
    expect_read(first, "7");
    end_events(first);
    expect_read(second, "0 17");
    end_events(second);
    ck_assert_int_eq(open_descriptors(), before);
}

TEST(a_failing_file_is_one_error_then_holds_its_value_and_resumes)
{
    static const int errors[] = {EINVAL, EAGAIN, ENODATA, ENODEV};

    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        put("good", "0");
        put("bad", "0");
        struct events events = start_events("sysfs:::counter:good,counter:bad,counter:bad:status");
        put("bad", "5");
        expect_read(events, "0 5 0");
        test_capture_log();
        faults[CALL_READ].descriptor = descriptor_of("bad");
        faults[CALL_READ].error = errors[i];
        put("good", "1");
        put("bad", "9");
        errno = EDOM;
        const char *failed = read_events(events);
        int kept = errno;
        ck_assert_str_eq(failed, "error: 1 5 4");
        ck_assert_int_eq(kept, EDOM);
        expect_read(events, "1 5 4");
        expect_log(1, "sys/bad");
        faults[CALL_READ].descriptor = 0;
        expect_read(events, "1 9 0");
        end_events(events);
    }
}

TEST(a_descriptor_that_the_program_closes_is_opened_again)
{
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a");
    close(descriptor_of("a"));
    put("a", "4");
    expect_read(events, "3");
    end_events(events);
}

TEST(a_file_of_the_program_under_our_number_is_neither_counted_nor_closed)
{
    static const char *const texts[] = {"4242", "0", "pid"};

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        put("a", "1");
        put("own", "%s", texts[i]);
        struct events events = start_events("sysfs:::counter:a,counter:a:status");
        int number = descriptor_of("a"), own = open("sys/own", O_RDONLY);
        dup2(own, number);
        close(own);
        put("a", "4");
        expect_read(events, "3 0");
        end_events(events);
        ck_assert_int_eq(descriptor_of("own"), number);
        close(number);
    }
}

TEST(a_program_that_reuses_the_numbers_it_has_closed_meets_none_of_ours)
{
    int own[100];

    put("a", "1000");
    put("own", "4242");
    struct events events = start_events("sysfs:::counter:a");
    close(descriptor_of("a"));
    for (size_t i = 0; i < COUNT_OF(own); i++)
        own[i] = open("sys/own", O_RDONLY);
    put("a", "1007");
    expect_read(events, "7");
    end_events(events);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        ck_assert_int_eq(close(own[i]), 0);
}

TEST(with_hold_a_failing_file_is_one_line_and_no_error)
{
    setenv("TARE_ON_FAILURE", "hold", 1);
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a,counter:a:status");
    put("a", "3");
    expect_read(events, "2 0");
    test_capture_log();
    put("a", "%s", "");
    expect_read(events, "2 4");
    expect_read(events, "2 4");
    put("a", "8");
    expect_read(events, "7 0");
    expect_log(1, "sys/a is empty");
    end_events(events);
}

TEST(a_file_closed_to_the_user_names_the_remedy)
{
    put("secret", "1");
    put("public", "1");
    chmod("sys/secret", 0);
    ck_assert(geteuid() != 0 || seteuid(65534) == 0);
    test_capture_log();
    ck_assert_int_eq(try_event("sysfs:::counter:secret"), -EACCES);
    ck_assert_int_eq(try_event("sysfs:::counter:public"), 0);
    expect_log(1, "ask an administrator");
    ck_assert_int_eq(seteuid(getuid()), 0);
}

TEST(running_out_of_descriptors_loses_no_other_event)
{
    struct rlimit before;
    int added = 0;

    for (int i = 0; i < 40; i++)
        put(path_of("f%d", i).text, "1");
    struct events events = start_events("sysfs:::counter:f0");
    getrlimit(RLIMIT_NOFILE, &before);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){30, before.rlim_max});
    test_capture_log();
    while (events.source->add(events.set,
                              events.source->lookup(path_of("counter:f%d", ++added).text)) >= 0)
        continue;
    setrlimit(RLIMIT_NOFILE, &before);
    expect_log(1, "ulimit -n");
    put("f0", "3");
    expect_read(events, "2");
    end_events(events);
}

TEST(a_set_holds_4096_events)
{
    put("a", "1");
    struct events events = start_events("sysfs:::counter:a");
    int code = events.source->lookup("counter:a"), slot = 0;
    for (int i = 1; i < 4096; i++)
        slot = events.source->add(events.set, code);
    ck_assert_int_eq(slot, 4095);
    test_capture_log();
    ck_assert_int_eq(events.source->add(events.set, code), -ENOSPC);
    expect_log(1, "at most 4096");
    end_events(events);
}

static void *measure_repeatedly(void *unused)
{
    for (int round = 0; round < 20; round++) {
        struct events events = start_events("sysfs:::net:lo:tx_bytes,gauge:a");
        expect_read(events, "0 7");
        end_events(events);
    }
    return unused;
}

THREADED_TEST(sixteen_threads_look_up_start_and_read_together)
{
    pthread_t threads[16];

    put(NET("lo") "tx_bytes", "1");
    put("a", "7");
    for (int i = 0; i < 16; i++)
        pthread_create(&threads[i], NULL, measure_repeatedly, NULL);
    for (int i = 0; i < 16; i++)
        pthread_join(threads[i], NULL);
}
