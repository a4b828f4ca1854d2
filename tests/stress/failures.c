/* Makes each allocation, open, read and write fail in turn. The result must then be right, or be
 * refused with a notice. */
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

#include "analysis/profile.h"
#include "record/recorder.h"
#include "record/settings.h"
#include "support/events.h"
#include "support/faults.h"
#include "support/traces.h"
#include "timing/lock.h"
#include "timing/losses.h"
#include "timing/registry.h"

/* The exit status of a scenario. NOT_REACHED is added if it made too few calls for one to fail. */
enum {
    RIGHT,
    REFUSED,
    WRONG,
    NOT_REACHED = 4
};

static enum call failing_kind;
static long failing_call;

static void start_failing(void)
{
    faults[failing_kind].failing = faults[failing_kind].calls + failing_call;
}

static int verdict_of(bool is_right, bool is_refused)
{
    if (is_right)
        return RIGHT;
    return is_refused ? REFUSED : WRONG;
}

static int stop_failing(int verdict)
{
    bool reached = faults[failing_kind].calls >= faults[failing_kind].failing;

    faults[failing_kind].failing = 0;
    return verdict | (reached ? 0 : NOT_REACHED);
}

/* In a process of its own each time, until the scenario makes fewer calls. */
static void fail_in_turn(int (*scenario)(void))
{
    int refusals = 0;

    for (failing_kind = 0; failing_kind < CALL_KINDS; failing_kind++) {
        int status = 0;
        for (failing_call = 1; !(WEXITSTATUS(status) & NOT_REACHED); failing_call++) {
            if (fork() == 0) {
                test_capture_log();
                _exit(scenario());
            }
            wait(&status);
            ck_assert_msg(WIFEXITED(status) && (WEXITSTATUS(status) <= REFUSED ||
                                                WEXITSTATUS(status) == NOT_REACHED),
                          "call %ld of kind %d: status %#x", failing_call, failing_kind, status);
            if (WEXITSTATUS(status) == REFUSED)
                refusals++;
        }
    }
    ck_assert_int_gt(refusals, 3);
}

static void set_counters(int value)
{
    struct fault kept = faults[failing_kind];

    faults[failing_kind].failing = 0;
    put(PORT("mlx5_0") "counters/port_xmit_data", "%d", value);
    put(PORT("mlx5_1") "counters/port_xmit_data", "%d", value);
    faults[failing_kind] = kept;
}

static int count_bytes(void)
{
    const struct tare_source *source = &tare_infiniband_source;
    const long long *values;
    int descriptors = open_descriptors(), verdict = REFUSED;

    set_counters(100);
    start_failing();
    int code = source->lookup("all:tx_bytes");
    struct tare_set *set = code >= 0 ? source->create() : NULL;
    if (set && source->add(set, code) >= 0 && source->start(set) == 0) {
        set_counters(101);
        bool failed = source->read(set, &values) || source->status(set, 0);
        verdict = verdict_of(!failed && values[0] == 8, failed); /* one word on each of two ports */
    }
    source->destroy(set);
    source->shutdown();
    verdict = stop_failing(verdict);
    return open_descriptors() == descriptors ? verdict : WRONG;
}

TEST(counters_are_right_or_refused_whatever_fails)
{
    fail_in_turn(count_bytes);
}

/* The calls of a trace, or -1. */
static long calls_in(const char *folder)
{
    struct trace *trace;
    struct trace_event event;
    long calls = 0;

    if (trace_open(folder, &trace))
        return -1;
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    int result = cursor ? 1 : -1;
    while (result > 0) {
        result = trace_next(cursor, &event);
        if (result > 0 && event.type == TRACE_BEGIN)
            calls++;
    }
    trace_cursor_close(cursor);
    trace_close(trace);
    return result ? -1 : calls;
}

enum {
    DEPTH = 100,
    LEAVES = 3000,
    NESTED_CALLS = DEPTH + LEAVES
};

static void *nest(void *unused)
{
    for (int depth = 0; depth < DEPTH; depth++)
        tare_begin(tare_region(depth % 2 ? "odd" : "even"));
    for (int i = 0; i < LEAVES; i++) {
        TARE_SCOPE("leaf");
    }
    for (int depth = DEPTH; depth--;)
        tare_end(tare_region(depth % 2 ? "odd" : "even"));
    return unused;
}

static int record_regions(void)
{
    pthread_t thread;
    unsigned long long lost = 0;

    snprintf(settings.folder, sizeof settings.folder, "trace-%d-%ld-%d", failing_kind, failing_call,
             settings.unmapped);
    start_failing();
    pthread_create(&thread, NULL, nest, NULL);
    pthread_join(thread, NULL);
    int not_reached = stop_failing(0);
    process_lock();
    recorder_finish();
    process_unlock();
    for (enum loss cause = 0; cause < LOSS_KINDS; cause++)
        lost += losses_of(cause);
    bool told = lost || test_log_lines();
    return not_reached | verdict_of(calls_in(settings.folder) == NESTED_CALLS, told);
}

TEST(a_recording_is_whole_or_says_so_whatever_fails)
{
    fail_in_turn(record_regions);
    settings.unmapped = true;
    fail_in_turn(record_regions);
}

static int read_trace(void)
{
    start_failing();
    long calls = calls_in("trace");
    return stop_failing(verdict_of(calls == 2, calls < 0 && *trace_error() && !test_log_lines()));
}

TEST(a_trace_is_read_or_refused_whatever_fails)
{
    for (int i = 0; i < 2; i++) {
        struct test_process *process = test_process_open("trace", (struct trace_header){0});
        test_events(process, 0, "0 thread main; 1 begin a; 2 end");
        test_tally(process, 0, "a", 1, 1, 1);
        test_process_close(process, 3);
    }
    fail_in_turn(read_trace);
}

TEST(a_recording_needs_one_descriptor_for_any_number_of_threads)
{
    struct rlimit usual, low;
    pthread_t threads[32];

    strcpy(settings.folder, "trace");
    getrlimit(RLIMIT_NOFILE, &usual);
    int lowest_free = dup(0);
    close(lowest_free);
    low = (struct rlimit){lowest_free + 1, usual.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, nest, NULL);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    setrlimit(RLIMIT_NOFILE, &usual);
    ck_assert_int_eq(calls_in("trace"), COUNT_OF(threads) * NESTED_CALLS);
}
