#!/bin/bash
# Under tare record and tare stat, a command gets the signals that it gets alone.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need python3 pgrep
build "$CC" signals "$SOURCE/tests/command/signals.c"
ulimit -c 0

check() { timeout 120 python3 "$SOURCE/tests/command/signals.py" "$@"; }
check
check tare record --force -o trace -e timing:::clock:wall_ns --
check tare stat -o totals -e timing:::clock:wall_ns --

# The command asks by closing its output, and waits for the answer.
mkfifo answer
tare record -o pipe -- sh -c 'exec >&-; timeout 60 cat answer >&2' 2>err |
    { cat; timeout 60 sh -c 'echo yes >answer'; }
expect_match err '^yes'
