#!/bin/bash
# A known transfer in a fresh network namespace, in each read mode and through each front end.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need ip
need_namespaces
build_with_papi counters "$SOURCE/tests/examples/counters.c"
build_with_papi measure "$SOURCE/tests/papi/measure.c"

expect example 'lo sent 1000000 bytes in 1000 packets' "$(in_new_network ./counters)"

lo=sysfs:::net:lo
for mode in direct batch sampled:1ms; do
    expect $mode $'1000000 1000000 1000\n2000000 2000000 2000' \
        "$(TARE_READ=$mode in_new_network ./measure $lo:tx_bytes,$lo:rx_bytes,$lo:rx_packets \
            './counters >/dev/null; sleep 0.3' './counters >/dev/null; sleep 0.3')"
done

in_new_network tare stat --csv -o totals -e "$lo:*" -- ./counters
expect_match totals "^$lo:tx_bytes,1000000,bytes,"
expect_match totals "^$lo:rx_packets,1000,packets,"

# With the sysfs of another namespace, batch must count what the files count. The kernel removes a
# namespace with its last process, so `timeout` stays in it.
expect 'foreign sysfs' '0 0 0' "$(TARE_READ='batch' in_new_network timeout 60 unshare -n sh -c \
    "ip link set lo up; ./measure $lo:tx_bytes,$lo:rx_bytes,$lo:rx_packets './counters >/dev/null'")"
