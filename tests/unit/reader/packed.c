#ifdef HAVE_ZSTD
#include "format/packed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "describe.h"

#define FILE_PATH "trace/node.1.tare"

enum {
    MARKS = 100000
};

static void write_file(int pid, int marks)
{
    struct test_process *process = test_process_open("trace", (struct trace_header){.pid = pid});
    uint32_t name = test_name(process, "m");

    for (uint64_t i = 0; i < (uint64_t)marks; i++)
        tare_stream_put(test_stream(process, 0), i * i, TRACE_MARK, 0, &name, sizeof name);
    test_process_close(process, (uint64_t)marks * marks);
}

/* Reads on from mark `next`. Returns the number of the one after the last, or an error. */
static long read_marks(struct trace_cursor *cursor, long next, long most)
{
    struct trace_event event;
    int result = 0;

    for (; next < most; next++) {
        result = trace_next(cursor, &event);
        if (result <= 0)
            break;
        if (event.time != next * next)
            ck_abort_msg("mark %ld is wrong", next);
    }
    return result < 0 ? result : next;
}

static long read_all(void)
{
    struct trace *trace;
    int error = trace_open("trace", &trace);

    if (error)
        return error;
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    long count = read_marks(cursor, 0, MARKS + 1);
    trace_give_notices(trace, tare_log);
    trace_cursor_close(cursor);
    trace_close(trace);
    return count;
}

static off_t pack(void)
{
    struct stat status;

    ck_assert_int_eq(trace_pack(FILE_PATH), 0);
    ck_assert_int_eq(stat(FILE_PATH, &status), 0);
    return status.st_size;
}

TEST(a_reader_goes_on_in_a_file_that_has_been_packed_meanwhile)
{
    write_file(1, MARKS);
    for (int pid = 2; pid < 50; pid++)
        write_file(pid, 1);
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read_thread(trace, 0, ALL_TYPES);
    ck_assert_int_eq(read_marks(cursor, 0, MARKS / 2), MARKS / 2);

    off_t size = pack();
    ck_assert_int_lt(size, MARKS * 3);
    ck_assert_int_eq(pack(), size);
    for (uint32_t thread = 1; thread < trace->threads.count; thread++) { /* so that it is closed */
        struct trace_cursor *other = trace_read_thread(trace, thread, ALL_TYPES);
        ck_assert_int_eq(read_marks(other, 0, 2), 1);
        trace_cursor_close(other);
    }
    ck_assert_int_eq(read_marks(cursor, MARKS / 2, MARKS + 1), MARKS);
    trace_cursor_close(cursor);
    trace_close(trace);
}

TEST(a_packed_file_that_is_cut_gives_its_whole_pieces_and_a_notice)
{
    long before = MARKS;

    write_file(1, MARKS);
    for (off_t size = pack() - 1; size > 0; size -= size / 8 + 1) {
        ck_assert_int_eq(truncate(FILE_PATH, size), 0);
        test_capture_log();
        long count = read_all();
        ck_assert_msg(count >= 0 && count <= before && strstr(test_log(), "truncated"),
                      "%ld bytes: %ld marks; %s", size, count, test_log());
        ck_assert(size < 5000 || count > 0);
        before = count;
    }
}

TEST(a_damaged_piece_is_an_error)
{
    write_file(1, MARKS);
    off_t size = pack();
    int fd = open(FILE_PATH, O_WRONLY);

    ck_assert_int_eq(pwrite(fd, "damage", 6, size / 2), 6);
    close(fd);
    test_capture_log();
    ck_assert_int_eq(read_all(), -EBADMSG);
    ck_assert_ptr_nonnull(strstr(trace_error(), "a packed piece is damaged"));
}

TEST(a_file_that_cannot_be_packed_stays_as_it_is)
{
    write_file(1, MARKS);
    test_write_file(FILE_PATH ".packing", "another recorder's");
    ck_assert_int_eq(trace_pack(FILE_PATH), -EEXIST);
    ck_assert_int_eq(read_all(), MARKS);
}
#endif
