/* Truncated and corrupt traces. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "describe.h"

#define FILE_PATH "trace/node.7.tare"

enum {
    NAMES_AT = TRACE_BLOCK,
    EVENTS_AT = 2 * TRACE_BLOCK,
    RECORDS_AT = EVENTS_AT + sizeof(struct trace_chunk),
    STEPS = 1500,
};

static struct test_process *open_process(void)
{
    unlink(FILE_PATH);
    return test_process_open("trace", (struct trace_header){.pid = 7});
}

static void write_small_trace(void)
{
    struct test_process *process = open_process();

    test_name(process, "a");
    test_events(process, 0, "1 begin a; 2 mark a; 3 end");
    test_process_close(process, 9);
}

static void overwrite(off_t offset, uint32_t word)
{
    int fd = open(FILE_PATH, O_WRONLY);

    ck_assert_int_eq(pwrite(fd, &word, sizeof word, offset), sizeof word);
    close(fd);
}

/* Returns the first error, or the number of stored events, of which it adds up the times. */
static long read_all(int64_t *time_sum)
{
    struct trace *trace;
    struct trace_event event;
    long count = 0;
    int result = trace_open("trace", &trace);

    if (result)
        return result;
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    for (*time_sum = 0; (result = trace_next(cursor, &event)) > 0;) {
        if (event.type != TRACE_END || !(event.flags & END_UNFINISHED)) {
            count++;
            *time_sum += event.time % INT32_MAX;
        }
    }
    if (!result)
        trace_give_notices(trace, tare_log);
    trace_cursor_close(cursor);
    trace_close(trace);
    return result ? result : count;
}

static void expect_refusal(int error, const char *cause)
{
    int64_t time_sum;

    test_capture_log();
    ck_assert_msg(read_all(&time_sum) == error, "'%s' was not refused", cause);
    ck_assert_int_eq(test_log_lines(), 0);
    ck_assert_msg(strstr(trace_error(), "trace") && strstr(trace_error(), cause), "no '%s' in: %s",
                  cause, trace_error());
}

TEST(a_trace_cut_at_any_byte_gives_its_whole_records_and_a_notice)
{
    static const char *const steps[] = {"begin a", "span-begin s 1", "end", "begin b", "end 1"};
    struct test_process *process = open_process();
    off_t ends[STEPS];
    struct stat status;

    for (int i = 0; i < STEPS; i++) {
        test_events(process, i % 2, "%d %s", i, steps[i / 2 % COUNT_OF(steps)]);
        const struct tare_stream *stream = test_stream(process, i % 2);
        ends[i] = stream->chunk.offset + ((char *)stream->cursor - (char *)stream->chunk.memory);
    }
    test_process_close(process, STEPS);
    ck_assert_int_eq(stat(FILE_PATH, &status), 0);
    ck_assert_int_gt(status.st_size, 4 * TRACE_BLOCK); /* each thread has a second chunk */

    for (off_t size = status.st_size - 1; size >= 0; size--) {
        int64_t time_sum, wanted_sum = 0;
        long wanted = 0;
        for (int i = 0; i < STEPS; i++) {
            if (ends[i] <= size) {
                wanted++;
                wanted_sum += i;
            }
        }
        test_capture_log();
        long count = truncate(FILE_PATH, size) ? -errno : read_all(&time_sum);
        /* Not ck_assert, which writes to a file each time that it passes. */
        if (count != wanted || time_sum != wanted_sum || !strstr(test_log(), "truncated"))
            ck_abort_msg("%ld bytes: %ld events, not %ld; %s", size, count, wanted, test_log());
    }
}

TEST(events_whose_names_were_cut_off_are_kept)
{
    struct test_process *process = open_process();

    test_events(process, 0, "0 paused; 1 begin a; 2 end");
    test_process_close(process, 9);
    ck_assert_int_eq(truncate(FILE_PATH, 2L * TRACE_BLOCK), 0);
    ck_assert_str_eq(describe_trace(), "0 type11; 1 begin (name lost); 2 end (name lost)");
}

#define HEADER(field) offsetof(struct trace_header, field)
#define RECORD(type, words) ((type) << RECORD_TYPE_SHIFT | (words))

TEST(each_kind_of_damage_is_named)
{
    static const struct {
        off_t offset;
        uint32_t word;
        int error;
        const char *cause;
    } cases[] = {
        {HEADER(magic), 1, -EBADMSG, "is not a tare trace"},
        {HEADER(byte_order), 0x04030201, -ENOTSUP, "other byte order"},
        {HEADER(byte_order), 5, -EBADMSG, "no byte order"},
        {HEADER(version), TRACE_VERSION + 1, -ENOTSUP, "needs a newer tare"},
        {HEADER(features), 4, -ENOTSUP, "needs a newer tare"},
        {HEADER(header_size), 8, -EBADMSG, "header's size"},
        {HEADER(latest_index), 2, -EBADMSG, "clock readings"},
        {HEADER(first), 1000, -EBADMSG, "clock readings"},
        {HEADER(sync_count), 3, -EBADMSG, "clock readings"},
        {EVENTS_AT, 1, -EBADMSG, "at byte 8192: a chunk's header"},
        {EVENTS_AT + 4, 0, -EBADMSG, "a chunk's header"},
        {EVENTS_AT + 4, UINT32_MAX, -EBADMSG, "a chunk's header"},
        {RECORDS_AT, WORD_END, -EBADMSG, "ends that never began"},
        {RECORDS_AT, WORD_BEGIN | 9 << BEGIN_DELTA_BITS, -EBADMSG, "never defined"},
        {RECORDS_AT + 12, RECORD(TRACE_MARK, RECORD_WORDS_MAX), -EBADMSG, "past the end"},
        {RECORDS_AT + 12, RECORD(TRACE_VALUE, 1), -EBADMSG, "too short"},
        {RECORDS_AT + 12, RECORD(TRACE_THREAD, 0), -EBADMSG, "a thread's name"},
        {NAMES_AT + sizeof(struct trace_chunk), RECORD(TRACE_NAME, 2), -EBADMSG, "definition"},
        {NAMES_AT + sizeof(struct trace_chunk), RECORD(TRACE_PROPERTY, 0), -EBADMSG, "property"},
        {NAMES_AT + sizeof(struct trace_chunk) + 8, UINT32_MAX, -EBADMSG, "definition"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_small_trace();
        overwrite(cases[i].offset, cases[i].word);
        expect_refusal(cases[i].error, cases[i].cause);
    }
}

TEST(zeros_amid_a_chunk_are_no_silent_loss)
{
    struct test_process *process = open_process();

    test_name(process, "a");
    for (int i = 0; i < 4 * STEPS; i++)
        test_events(process, 0, "%d begin a; %d end", i, i);
    test_process_close(process, 0);
    overwrite(RECORDS_AT + TRACE_BLOCK + 800, 0);
    expect_refusal(-EBADMSG, "zeros");
}

TEST(any_flipped_bit_gives_events_or_one_error)
{
    static const struct {
        off_t start, size;
    } parts[] = {{0, sizeof(struct trace_header)}, {NAMES_AT, 64}, {EVENTS_AT, 64}};
    int refusals = 0;

    write_small_trace();
    int fd = open(FILE_PATH, O_RDONLY);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        for (off_t offset = parts[i].start; offset < parts[i].start + parts[i].size; offset += 4) {
            uint32_t word;
            int64_t time_sum;
            ck_assert_int_eq(pread(fd, &word, sizeof word, offset), sizeof word);
            for (int bit = 0; bit < 32; bit++) {
                overwrite(offset, word ^ 1u << bit);
                test_capture_log();
                long count = read_all(&time_sum);
                if (count < 0) {
                    refusals++;
                    ck_assert(!test_log_lines() && strstr(trace_error(), "trace"));
                } else {
                    ck_assert_int_le(count, 8);
                }
            }
            overwrite(offset, word);
        }
    }
    ck_assert_int_gt(refusals, 0);
}

TEST(nesting_past_the_limit_is_refused)
{
    struct test_process *process = open_process();
    uint32_t name = test_name(process, "a");

    for (int i = 0; i <= TRACE_DEPTH_MAX; i++)
        tare_stream_begin(test_stream(process, 0), 1, name);
    test_process_close(process, 9);
    expect_refusal(-EBADMSG, "nest deeper");
}

TEST(what_is_no_trace_is_refused)
{
    expect_refusal(-ENOENT, "No such file");
    test_write_file("trace/._node.1.tare", "left by an archiver");
    expect_refusal(-ENOENT, "holds no trace");
    ck_assert_int_eq(mkfifo(FILE_PATH, 0600), 0);
    expect_refusal(-ENOTSUP, "not a regular file");
}

TEST(a_terabyte_of_holes_is_skipped)
{
    write_small_trace();
    ck_assert_int_eq(truncate(FILE_PATH, 1L << 40), 0);
    ck_assert_str_eq(describe_trace(), "1 begin a; 2 mark a; 3 end a");
}

TEST(a_file_that_shrinks_under_the_reader_is_an_error)
{
    struct trace_event event;

    write_small_trace();
    struct trace *trace = open_trace();
    struct trace_cursor *cursor = trace_read(trace, EVERYTHING);
    ck_assert_int_eq(truncate(FILE_PATH, RECORDS_AT + 4), 0);
    ck_assert_int_eq(trace_next(cursor, &event), -EBADMSG);
    ck_assert_ptr_nonnull(strstr(trace_error(), "shrunk"));
    trace_cursor_close(cursor);
    trace_close(trace);
}

TEST(records_and_fields_of_later_releases_are_passed_over)
{
    struct test_process *process = open_process();
    uint32_t longer_mark[] = {test_name(process, "a"), 1, 2, 3};

    tare_stream_put(test_stream(process, 0), 1, 39, 0, longer_mark, sizeof longer_mark);
    tare_stream_put(test_stream(process, 0), 2, TRACE_MARK, 0, longer_mark, sizeof longer_mark);
    tare_stream_put(&test_file(process)->definitions, 0, 39, 0, "x", 2);
    test_events(process, 0, "3 mark b");
    test_process_close(process, 9);
    ck_assert_str_eq(describe_trace(), "1 type39; 2 mark a; 3 mark b");
}
