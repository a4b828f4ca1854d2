#!/bin/bash
# Switching and thinning a recording, and watching it in a real terminal.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need tmux jq setpriv
need_built json
build "$CC" workload "$SOURCE/tests/traces/workload.c"

# thinned TRACED OPTION...
thinned() {
    tare record --force -o thin --thin 'p*' "${@:2}" -- ./workload pairs 1000
    expect "calls with ${*:2}" 1000 "$(column pair calls thin)"
    expect "traced with ${*:2}" "$1" "$(tare export --name pair thin 2>err | grep -c '"ph":"X"')"
}
thinned 10 --skip 990
thinned 100 --every 10
thinned 7 --skip 5 --every 3 --max-calls 7
tare record --kinds mpi -o kinds -- ./workload pairs
expect 'another kind' 0 "$(column '.*' calls kinds)"

coproc tare record --paused -o trace -e net:lo:rx_bytes -- ./workload obey
probe() {
    echo "$1" >&"${COPROC[1]}"
    read -r _ <&"${COPROC[0]}"
}
probe unseen
tare ctl trace status >out
expect_match out ': paused$'
tare ctl trace resume
probe first
tare ctl trace pause user
probe unseen
tare ctl trace resume user
if [ "$(id -u)" = 0 ]; then
    # The installation may be in a folder that only root can enter.
    cp "$PREFIX"/bin/tare "$PREFIX"/lib/lib*.so.* .
    chmod -R a+rwX .
    expect_status 1 setpriv --reuid 65534 env LD_LIBRARY_PATH="$PWD" ./tare ctl trace pause
    expect_match err 'only the owner'
fi

terminal() { tmux -S "$scratch/socket" -f /dev/null "$@"; }
shows() { terminal capture-pane -p | grep -Eq "$1"; }
trap 'terminal kill-server || true; rm -rf "$scratch"' EXIT
terminal new-session -d -x 80 -y 24 'stty -g >before; tare top -I 50ms trace; stty -g >after; sleep 60'
eventually shows ' 1 +first$'
eventually shows 'B/s +sysfs:::net:lo:rx_bytes'
probe second
probe second
eventually shows ' 2 +second$'
terminal send-keys q
eventually test -s after
expect "the terminal's modes" "$(cat before)" "$(cat after)"

input=${COPROC[1]}
exec {input}>&-
wait
expect 'what was recorded' '3 3' "$(column 'first|second' calls trace) $(column '.*' calls trace)"
expect_status 0 tare top trace
expect_match out '^0 of 2 processes running'

coproc TARE_TRACE=killed exec ./workload obey
probe first
kill -KILL $!
wait $! || true
tare ctl killed status >out
expect_match out ': killed$'
