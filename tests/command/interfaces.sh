#!/bin/bash
# tare stat and calibrate on a host with many real interfaces, which come and go.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need ip jq strace
need_built json
need_namespaces
[ -n "${INSIDE-}" ] || {
    INSIDE=1 in_new_network "$SOURCE/tests/command/interfaces.sh"
    exit
}
for i in {1..100}; do echo "link add name near$i type veth peer name far$i"; done | ip -batch -

# A sampler would read all files again and again, and delay the last reading past the clock's.
TARE_READ=sampled strace -o calls -e trace=clone,clone3 tare stat --csv -o totals -- sleep 0.1
expect 'threads beside a sampled tare stat' 0 "$(grep -c CLONE_THREAD calls || true)"
expect 'its events' 400 "$(grep -cE '^sysfs:::net:(near|far).*_bytes,0,' totals)"

expect_status 0 tare calibrate --json -e 'net:*:?x_bytes'
expect 'reads that calibrate timed' 403 "$(jq '[.reads[] | select(.direct_ns > 0)] | length' out)"
expect 'its warnings' '' "$(cat err)"

while [ ! -e stop ]; do
    for i in {1..5}; do echo "link add name brief$i type veth peer name short$i"; done | ip -batch -
    for i in {1..5}; do echo "link delete dev brief$i"; done | ip -batch -
done &
trap 'touch stop; wait; rm -rf "$scratch"' EXIT
for i in {1..10}; do
    expect_status 0 tare stat -o totals -- touch "default$i"
    expect_status 0 tare stat -o totals -e 'net:*:rx_bytes' -- touch "glob$i"
done
expect 'commands that ran' 20 "$(find . -name 'default*' -o -name 'glob*' | wc -l)"
