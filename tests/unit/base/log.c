#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/signals.h"
#include "support/test.h"

TEST(a_message_stays_one_line)
{
    test_capture_log();
    tare_log("%s: %s", "a\nb\033", tare_error_text(-ENOENT));
    ck_assert_str_eq(test_log(), "tare: a?b?: No such file or directory\n");
}

TEST(a_file_that_has_taken_descriptor_2_gets_no_message)
{
    close(STDERR_FILENO);
    ck_assert_int_eq(open("data", O_RDWR | O_CREAT, 0600), STDERR_FILENO);
    errno = EDOM;
    tare_log("nobody reads this");
    ck_assert_int_eq(errno, EDOM);
    ck_assert_int_eq(lseek(STDERR_FILENO, 0, SEEK_END), 0);
}

TEST(a_closed_pipe_raises_no_signal_and_takes_none_away)
{
    int ends[2];
    sigset_t pending;

    ck_assert_int_eq(pipe(ends), 0);
    close(ends[0]);
    ck_assert_int_eq(tare_write_quietly(ends[1], "a", 1), -EPIPE);
    interruptions_block();
    raise(SIGPIPE);
    ck_assert_int_eq(tare_write_quietly(ends[1], "a", 1), -EPIPE);
    sigpending(&pending);
    ck_assert(sigismember(&pending, SIGPIPE));
}
