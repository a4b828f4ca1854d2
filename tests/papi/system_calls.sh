#!/bin/bash
# The system calls of one PAPI_read in each read mode, and of components that are switched off.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need strace
build_with_papi measure "$SOURCE/tests/papi/measure.c"
build_with_papi counters "$SOURCE/tests/examples/counters.c"
./counters >/dev/null # traffic lets batch prove that sysfs shows this namespace

# Three files, one of them named three ways.
lo=sysfs:::net:lo
events=$lo:tx_bytes,$lo:rx_bytes,$lo:tx_bytes:status,$lo:rx_packets
events+=,sysfs:::gauge:class/net/lo/statistics/tx_bytes

# The names and numbers of the calls between the outputs of two reads.
calls_of_one_read() {
    TARE_READ=$1 strace -o calls ./measure $events '' '' >values
    [ "$(grep -c '^[0-9]' values)" = 2 ] || echo "failed reads: $(cat values)"
    awk -F'(' '/^write\(1/ { writes++; next } writes == 1 { print $1 }' calls | sort | uniq -c | xargs
}

expect 'a direct read' '3 pread64' "$(calls_of_one_read direct)"
expect opens 3 "$(grep -c 'open.*statistics/[a-z]' calls)"
expect 'a batch read' '1 newfstatat 1 recvfrom 1 sendto' \
    "$(calls_of_one_read batch | sed 's/ fstat/ newfstatat/')"
expect 'a sampled read' '' "$(calls_of_one_read sampled:1h | sed 's/[0-9]* clock_gettime//')"

PAPI_DISABLE_COMPONENTS=infiniband,sysfs strace -o calls ./measure ''
expect 'files opened when switched off' 0 "$(grep -cE 'class/(net|infiniband)' calls || true)"
