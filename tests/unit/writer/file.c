#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../reader/describe.h"

static struct test_process *open_process(void)
{
    return test_process_open("trace", (struct trace_header){0});
}

TEST(a_pair_takes_two_words)
{
    struct test_process *process = open_process();

    test_events(process, 0, "1 mark m");
    const uint32_t *before = test_stream(process, 0)->cursor;
    test_events(process, 0, "500000 begin a; 500000000 end");
    ck_assert_int_eq(test_stream(process, 0)->cursor - before, 2);
    test_process_close(process, 1);
}

TEST(a_clock_that_steps_back_gives_no_negative_duration)
{
    struct test_process *process = open_process();

    test_events(process, 0, "50 begin a; 40 mark m; 30 end; 60 mark m");
    test_process_close(process, 60);
    ck_assert_str_eq(describe_trace(), "50 begin a; 50 mark m; 50 end a; 60 mark m");
}

TEST(equal_hosts_and_pids_get_files_of_their_own_inside_the_folder)
{
    struct trace_header header = {.pid = 7, .host = "../x"};

    test_process_close(test_process_open("trace", header), 1);
    test_process_close(test_process_open("trace", header), 1);
    ck_assert_int_eq(access("trace/_._x.7.tare", R_OK), 0);
    ck_assert_int_eq(access("trace/_._x.7.2.tare", R_OK), 0);
}

TEST(texts_keep_any_bytes_up_to_their_limit)
{
    struct test_process *process = open_process();
    char text[TRACE_TEXT_MAX + 10] = "";

    for (size_t i = 0; i < sizeof text - 1; i++)
        text[i] = 1 + i % 255;
    test_define(process, text, KIND_COUNTER, NAME_GAUGE, "uJ");
    tare_file_property(test_file(process), "key", "replaced");
    tare_file_property(test_file(process), "key", text);
    test_process_close(process, 1);

    struct trace *trace = open_trace();
    const struct trace_name *name = trace->names.items;
    text[TRACE_TEXT_MAX] = '\0';
    ck_assert_str_eq(name->text, text);
    ck_assert_str_eq(name->unit, "uJ");
    ck_assert(name->kind == KIND_COUNTER && name->flags == NAME_GAUGE);
    ck_assert_str_eq(trace_property(trace->processes.items, "key"), text);
    ck_assert_ptr_null(trace_property(trace->processes.items, "other"));
    trace_close(trace);
}

TEST(tallies_come_back_across_chunks)
{
    struct test_process *process = open_process();

    for (uint64_t i = 0; i < 1000; i++)
        test_tally(process, 0, i % 2 ? "odd" : "even", i, 3 * i, 2 * i);
    test_process_close(process, 1);

    struct trace *trace = open_trace();
    ck_assert_uint_eq(trace->threads.items[0].tallies.count, 1000);
    for (uint64_t i = 0; i < 1000; i++) {
        struct trace_total total = trace->threads.items[0].tallies.items[i];
        ck_assert(total.name == i % 2 && total.calls == i && total.total_ns == 3 * i &&
                  total.self_ns == 2 * i);
    }
    trace_close(trace);
}

TEST(a_killed_writer_leaves_every_event)
{
    int status;

    if (fork() == 0) {
        test_events(open_process(), 0, "1 begin a; 2 begin b; 3 end");
        raise(SIGKILL);
    }
    wait(&status);
    ck_assert(WIFSIGNALED(status));
    ck_assert_str_eq(describe_trace(), "1 begin a; 2 begin b; 3 end b; 3 end a !2");
}

TEST(without_mappings_a_flush_makes_events_readable)
{
    struct tare_file file;
    struct tare_stream stream;

    mkdir("trace", 0755);
    ck_assert_int_eq(tare_file_create(&file, "trace", &(struct trace_header){0}, 0), 0);
    tare_file_define(&file, (struct trace_definition){.name = 1}, "a", NULL);
    tare_stream_open(&stream, &file, 1, 0);
    tare_stream_begin(&stream, 4, 1);
    ck_assert_str_eq(describe_trace(), "");
    tare_stream_flush(&stream);
    ck_assert_int_eq(tare_file_flush(&file), 0);
    ck_assert_str_eq(describe_trace(), "4 begin a; 4 end a !2");
    tare_stream_close(&stream);
    ck_assert_int_eq(tare_file_close(&file), 0);
}

TEST(a_descriptor_that_the_program_reuses_is_left_alone)
{
    struct test_process *process = open_process();
    int fd = test_file(process)->fd;

    dup2(open("theirs", O_RDWR | O_CREAT, 0600), fd);
    test_events(process, 0, "1 mark m");
    test_process_close(process, 1);
    ck_assert_int_eq(lseek(fd, 0, SEEK_END), 0);
    ck_assert_str_eq(describe_trace(), "1 mark m");
}

TEST(a_file_size_limit_drops_events_and_raises_no_signal)
{
    struct rlimit limit;
    struct tare_file file;
    struct tare_stream stream;

    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = 4L * getpagesize();
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
    ck_assert_int_eq(tare_file_create(&file, ".", &(struct trace_header){.flags = FILE_MAPPED}, 0),
                     0);
    tare_stream_open(&stream, &file, 1, 0);
    for (int i = 0; i < 100000; i++)
        tare_stream_begin(&stream, i, 1);
    ck_assert_uint_gt(stream.chunk.memory->dropped, 0);
    ck_assert_uint_eq(stream.chunk.memory->dropped_until, 99999);
    tare_stream_close(&stream);
    ck_assert_int_eq(tare_file_close(&file), -EFBIG);
}
