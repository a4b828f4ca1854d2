#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <tare.h>

#include "counters/tree.h"
#include "support/events.h"
#include "support/faults.h"
#include "timing/lock.h"
#include "timing/losses.h"
#include "timing/registry.h"

TEST(an_end_with_no_begin_warns_once_and_keeps_errno)
{
    struct events events = start_events("timing:::region:good:calls");

    test_capture_log();
    errno = EDOM;
    TARE_END("lone");
    TARE_END("lone");
    TARE_BEGIN("good");
    TARE_END("good");
    int kept = errno;
    ck_assert_int_eq(kept, EDOM);
    expect_log(1, "\"lone\"");
    expect_read(events, "1");
    end_events(events);
}

static void fail_a_call(void *error)
{
    errno = *(int *)error;
}

/* All slow work of a probe, such as opening or growing the trace, is done this way. */
TEST(a_call_that_fails_under_the_lock_leaves_the_programs_errno)
{
    errno = EDOM;
    bool has_run = process_run_locked(fail_a_call, &(int){ENOSPC});
    int kept = errno;
    ck_assert(has_run);
    ck_assert_int_eq(kept, EDOM);
}

static void *end_elsewhere(void *unused)
{
    TARE_END("moved");
    return unused;
}

THREADED_TEST(an_end_on_another_thread_damages_neither_stack)
{
    struct events events = start_events("timing:::region:moved:calls");
    pthread_t thread;

    test_capture_log();
    TARE_BEGIN("moved");
    pthread_create(&thread, NULL, end_elsewhere, NULL);
    pthread_join(thread, NULL);
    expect_log(1, "use TARE_SPAN_BEGIN");
    TARE_END("moved");
    expect_read(events, "1");
    end_events(events);
}

TEST(nesting_past_the_limit_is_counted_and_unwinds)
{
    struct events events = start_events("timing:::region:deep:calls");

    for (int i = 0; i < TRACE_DEPTH_MAX + 5; i++)
        TARE_BEGIN("deep");
    for (int i = 0; i < TRACE_DEPTH_MAX + 5; i++)
        TARE_END("deep");
    expect_read(events, "1048576");
    ck_assert_int_eq(losses_of(LOST_TO_DEPTH), 10);
    ck_assert_int_eq(losses_of(LOST_TO_LONE_END), 0);
    end_events(events);
}

TEST(bad_names_and_handles_are_counted)
{
    test_capture_log();
    tare_region_t refused = tare_region(NULL);
    tare_begin(refused);
    tare_end(refused);
    tare_begin(12345);
    tare_end(12345);
    expect_log(1, "NULL");
    ck_assert_int_eq(losses_of(LOST_TO_NAME), 4);
}

TEST(long_names_give_unique_events_that_fit)
{
    struct path one = path_of("%0200d", 1), two = path_of("%0200d", 2);
    struct tare_event_info first = info_of(path_of("timing:::region:%s:total_ns", one.text).text),
                           second = info_of(path_of("timing:::region:%s:calls", two.text).text);

    ck_assert_uint_le(strlen("timing:::") + strlen(first.name), 127);
    ck_assert(strncmp(first.name, second.name, strlen(second.name) - strlen("calls")) != 0);
    struct events events = start_events(path_of("timing:::%s", second.name).text);
    tare_begin(tare_region(two.text));
    tare_end(tare_region(two.text));
    expect_read(events, "1");
    end_events(events);
}

static volatile sig_atomic_t signals;

static void probe_in_handler(int signal)
{
    (void)signal;
    TARE_BEGIN("handler"); // NOLINT(bugprone-signal-handler)
    TARE_END("handler");   // NOLINT(bugprone-signal-handler)
    signals++;
}

TEST(probes_in_signal_handlers_are_measured_or_counted)
{
    struct events events = start_events("timing:::region:loop:calls,region:handler:calls");
    long loops = 0;

    signal(SIGALRM, probe_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
    for (; signals < 200; loops++) {
        TARE_SCOPE("loop");
    }
    signal(SIGALRM, SIG_IGN);
    struct path wanted = path_of("%ld %llu", loops, signals - losses_of(LOST_TO_REENTRY) / 2);
    expect_read(events, wanted.text);
    end_events(events);
}

static void *leave_inside_a_region(void *unused)
{
    TARE_BEGIN("short-lived");
    pthread_exit(unused);
}

THREADED_TEST(finished_threads_keep_their_totals)
{
    for (int i = 0; i < 100; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leave_inside_a_region, NULL);
        pthread_join(thread, NULL);
    }
    const struct totals *totals = &registry_get(tare_region("short-lived"))->finished;
    ck_assert_int_eq(totals->calls, 100);
    ck_assert_int_eq(totals->cut_short, 100);
}

TEST(a_million_warm_pairs_allocate_nothing)
{
    long before = 0;

    for (int i = 0; i <= 1000000; i++) {
        TARE_BEGIN("warm");
        TARE_END("warm");
        if (i == 0)
            before = faults[CALL_ALLOCATE].calls;
    }
    ck_assert_int_eq(faults[CALL_ALLOCATE].calls, before);
    ck_assert_int_gt(before, 0);
}

static void *draw_ids(void *ids)
{
    for (int i = 0; i < 3; i++)
        ((uint64_t *)ids)[i] = tare_span_id();
    return NULL;
}

THREADED_TEST(span_ids_are_unique_across_threads)
{
    uint64_t ids[6];
    pthread_t thread;

    pthread_create(&thread, NULL, draw_ids, ids);
    draw_ids(ids + 3);
    pthread_join(thread, NULL);
    for (int i = 0; i < 6; i++)
        for (int other = 0; other < i; other++)
            ck_assert(ids[i] != ids[other]);
}
