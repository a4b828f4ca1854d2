#!/bin/bash
# Trouble with our own files never reaches the program, and is reported with its cause.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

cat >program.c <<'END'
#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tare.h>
#include <unistd.h>
static void work(long count)
{
    while (count--)
        TARE_MARK("work");
}
int main(int argc, char **argv)
{
    work(100000);
    if (argv[argc - 1][0] == 'l' && setrlimit(RLIMIT_FSIZE, &(struct rlimit){2048, 2048}))
        return 2;
    if (argv[argc - 1][0] == 's' && (close(2) || creat("data", 0600) != 2))
        return 2;
    if (argv[argc - 1][0] == 'd' && system("rm -r trace"))
        return 2;
    TARE_END("never begun");
    work(100000);
}
END
build "$CC" program program.c

for unmapped in 0 1; do
    TARE_NO_MMAP=$unmapped TARE_TRACE=limited$unmapped expect_status 0 ./program limit
    expect_match err 'is incomplete: it reached its size limit'
done

TARE_TRACE=quiet expect_status 0 ./program stderr
expect 'the file on descriptor 2' '' "$(cat data)"

TARE_TRACE=trace expect_status 0 ./program delete
expect_match err 'the trace is lost: .* was deleted'
