#!/bin/bash
# Descriptors and memory do not follow the ranks or the messages more than they must.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need otf2-print python3
need_built otf2
build_halo

# peak_kib COMMAND...
peak_kib() {
    python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$@"
}

./halo wide 1100 9000
(
    ulimit -n 64
    tare compensate wide -o compensated >out
    expect 'messages after compensation' 8800 "$(column '' messages --traffic compensated)"
    [ "$(peak_kib tare export --format otf2 -o otf2 wide)" -lt 100000 ] || fail 'OTF2 holds a chunk for each location'
)
expect 'OTF2 messages' 8800 "$(otf2-print --location 1099 otf2/traces.otf2 | grep -c '^MPI_IRECV ' | awk '{ print 1100 * $1 }')"

# expect_steady ARGUMENT...: of tare, for the traces short and long.
expect_steady() {
    local short long
    short=$(peak_kib tare "$@" short 2>err) || fail "$(cat err)"
    rm -rf result
    long=$(peak_kib tare "$@" long 2>err) || fail "$(cat err)"
    rm -rf result
    ((long - short < 4000)) || fail "'$*' takes $short KiB, and $long for four times the messages"
}

# The buffers of a report are bounded, but grow by 5 MiB over the first million messages.
./halo short 8 500000
./halo long 8 2000000
expect_steady report
expect_steady compensate -o result
expect_steady export --format ctf -o result
expect_steady export --format folded
expect_status 1 env TMPDIR=/nonexistent tare export --format paje long
expect_match err 'cannot keep a temporary file in /nonexistent'

# Collectives and messages must not wait for a rank that is missing, or that has stopped early.
./halo stub 8 1000
for trace in short long; do
    rm $trace/node0.1003.tare
    cp stub/node0.1005.tare $trace
done
expect_steady report

./halo mesh 300 90000 scattered
[ "$(peak_kib tare report mesh 2>err)" -lt 120000 ] || fail 'clocks hold evidence for each pair of nodes'
expect 'notices on many nodes' '' "$(cat err)"

printf '#include <tare.h>\nint main(void) { for (int i = 0; i < 50000; i++) TARE_BEGIN("r"); }\n' >deep.c
build "$CC" deep deep.c
tare record --no-sample -o deep.trace -- ./deep 2>err
tare export --format folded deep.trace >stacks 2>err
expect_match err 'at most 1000 levels'
expect 'lines and their time' "1000 $(column r total_ns deep.trace)" "$(awk '{ sum += $2 } END { printf "%d %d", NR, sum }' stacks)"
