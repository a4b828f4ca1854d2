#!/bin/bash
# When a trace is lost, `tare record` gives the true cause, and passes on the command's status.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need_namespaces
build "$CC" workload "$SOURCE/tests/traces/workload.c"

# expect_cause REGEX COMMAND...: for a command that records into `trace` and ends with status 3.
expect_cause() {
    rm -rf trace
    expect_status 3 "${@:2}"
    expect_match err "$1"
    expect "false notices beside '$1'" '' "$(grep 'ran no region' err)"
}
record=(tare record -o trace --)

expect_cause 'trace was removed or renamed' "${record[@]}" sh -c './workload; rm -r trace; exit 3'
[ ! -e trace ] || fail 'the folder was made again'
expect_cause 'trace was removed or replaced' \
    "${record[@]}" sh -c './workload; mv trace moved; ./workload; exit 3'
expect_cause 'has lost 2 of its 3 files' \
    "${record[@]}" sh -c './workload; ./workload; rm trace/*.tare; ./workload; exit 3'
expect_cause 'lacks workload .*Read-only file system' "${record[@]}" unshare --map-root-user --mount \
    sh -c 'mount --bind -o ro trace trace; ./workload; exit 3'
expect_cause 'lacks workload .*under its root directory or mounts' "${record[@]}" \
    unshare --map-root-user --mount sh -c 'mount -t tmpfs none trace; ./workload; exit 3'

cat >jailed.c <<'END'
#include <tare.h>
#include <unistd.h>
int main(void) {
    if (chroot("jail") != 0 || chdir("/") != 0)
        return 1;
    TARE_SCOPE("jailed");
    return 3;
}
END
build "$CC" jailed jailed.c
mkdir jail
expect_cause 'lacks jailed .*under its root directory' "${record[@]}" unshare --map-root-user ./jailed

echo 'int main(void) { return 3; }' >plain.c
$CC -static -o static plain.c
expect_cause 'nothing was recorded: ./static is linked statically' "${record[@]}" env ./static
$CC -o plain plain.c
expect_status 3 tare record -o nothing -- ./plain
expect_match err 'nothing was recorded: .*ran no region of tare.h'
expect_status 0 tare record -o whole -- sh -c './workload; ./workload'
expect 'notices when nothing is lost' '' "$(cat err)"
