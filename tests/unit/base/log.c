#include "base/log.h"

#include <errno.h>
#include <unistd.h>

#include "support/test.h"

TEST(a_message_stays_one_line)
{
    test_capture_log();
    tare_log("%s: %s", "a\nb\033", tare_error_text(-ENOENT));
    ck_assert_str_eq(test_log(), "tare: a?b?: No such file or directory\n");
}

TEST(a_closed_stderr_neither_kills_nor_changes_errno)
{
    int ends[2];

    ck_assert_int_eq(pipe(ends), 0);
    dup2(ends[1], STDERR_FILENO);
    close(ends[0]);
    errno = EDOM;
    tare_log("nobody reads this");
    ck_assert_int_eq(errno, EDOM);
}
