/* Traces that are still being written, and progress on a terminal. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/open.h"
#include "describe.h"

enum {
    PAIRS = 400000
};

TEST(an_open_trace_stays_as_it_was)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});

    test_events(process, 0, "1 begin a; 2 mark m");
    struct trace *trace = open_trace();
    test_events(process, 0, "3 end; 4 mark later");
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    ck_assert_str_eq(describe_events(trace, cursor), "1 begin a; 2 mark m; 2 end a !2");
    trace_cursor_close(cursor);
    trace_close(trace);
    test_process_close(process, 9);
}

TEST(a_followed_trace_goes_on_after_each_refresh)
{
    struct trace *trace;

    mkdir("trace", 0755);
    ck_assert_int_eq(trace_follow("trace", &trace), 0);
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    test_events(process, 0, "1 begin a");
    ck_assert_int_eq(trace_refresh(trace), 0);
    struct trace_cursor *cursor = trace_read_thread(trace, 0, ALL_TYPES);
    ck_assert_str_eq(describe_events(trace, cursor), "1 begin a");
    test_events(process, 0, "2 mark new; 3 end");
    ck_assert_str_eq(describe_events(trace, cursor), "");
    ck_assert_int_eq(trace_refresh(trace), 0);
    ck_assert_str_eq(describe_events(trace, cursor), "2 mark new; 3 end a");
    trace_cursor_close(cursor);
    trace_close(trace);
    test_process_close(process, 9);
}

static atomic_int writers;

static void *write_pairs(void *stream)
{
    for (uint64_t i = 0; i < PAIRS; i++) {
        tare_stream_begin(stream, 2 * i, 1);
        tare_stream_end(stream, 2 * i + 1, 0);
    }
    writers--;
    return NULL;
}

THREADED_TEST(a_follower_misses_nothing_of_busy_writers)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    struct trace_cursor *cursors[2] = {0};
    int64_t counts[2] = {0};
    pthread_t threads[2];
    struct trace_event event;
    struct trace *trace;

    test_name(process, "a");
    ck_assert_int_eq(trace_follow("trace", &trace), 0);
    writers = 2;
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, write_pairs, test_stream(process, i));
    for (bool last = false; !last;) {
        last = !writers;
        ck_assert_int_eq(trace_refresh(trace), 0);
        for (size_t i = 0; i < trace->threads.count && i < 2; i++) {
            if (!cursors[i])
                cursors[i] = trace_read_thread(trace, i, ALL_TYPES);
            while (trace_next(cursors[i], &event) > 0)
                if (event.time != counts[i]++)
                    ck_abort_msg("event %ld has the time %ld", counts[i] - 1, event.time);
        }
    }
    for (int i = 0; i < 2; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(counts[i], 2L * PAIRS);
        trace_cursor_close(cursors[i]);
    }
    trace_close(trace);
    test_process_close(process, 2L * PAIRS);
}

/* Reads the trace with stderr on `fd`, slowly enough for progress to be due. */
static void read_slowly(int fd)
{
    int saved = dup(STDERR_FILENO);
    struct trace_event event;
    struct trace *trace;

    dup2(fd, STDERR_FILENO);
    ck_assert_int_eq(open_for_analysis("trace", &trace), 0);
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    for (int i = 0; trace_next(cursor, &event) > 0; i++)
        if (i == PAIRS)
            usleep(510000);
    trace_cursor_close(cursor);
    trace_close(trace);
    hide_progress();
    dup2(saved, STDERR_FILENO);
}

TEST(progress_shows_only_on_a_terminal_and_is_wiped)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){0});
    int terminal = posix_openpt(O_RDWR | O_NOCTTY), file = open("log", O_RDWR | O_CREAT, 0600);
    char shown[4096] = "";

    test_name(process, "a");
    write_pairs(test_stream(process, 0));
    test_process_close(process, 2L * PAIRS);
    read_slowly(file);
    ck_assert_int_eq(lseek(file, 0, SEEK_END), 0);

    ck_assert_int_eq(unlockpt(terminal), 0);
    int screen = open(ptsname(terminal), O_WRONLY | O_NOCTTY);
    read_slowly(screen);
    close(screen);
    for (ssize_t got, size = 0; (got = read(terminal, shown + size, sizeof shown - 1 - size)) > 0;)
        size += got;
    ck_assert_ptr_nonnull(strstr(shown, "\rtare: reading the trace, pass 1: "));
    ck_assert_str_eq(strrchr(shown, '%'), "%\033[K\r\033[K");
}
