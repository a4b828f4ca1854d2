#!/bin/bash
# tare list, stat and calibrate.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built json

expect_status 3 tare stat -- sh -c 'echo own; exit 3'
expect "the command's output" own "$(cat out)"
expect_match err 'timing:::clock:wall_ns'
# A folder of PATH that cannot be searched would make it 126.
expect_status 127 env PATH="$PREFIX/bin" tare stat -- no-such-command
expect_status 1 tare stat -e sysfs:::net:lo:rx_byts -- touch ran
expect_match err 'did you mean sysfs:::net:lo:rx_bytes\?'
expect_status 1 tare stat -o missing/file -- touch ran
[ ! -e ran ] || fail 'the command ran after an error'
tare stat -o totals -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.05; done' &
eventually test -e ready
kill $!
expect_status 9 wait $!
expect_status 139 tare stat -- sh -c 'ulimit -c 0; kill -SEGV $$'

# shellcheck disable=SC2016
tare stat --json -o totals -e 'perf::TASK-CLOCK,NET:LO:?x_bytes' -- sh -c 'seq 1000000 >/dev/null & wait $!'
expect 'CPU events beside ours' '[3,true]' "$(jq -c '.events | [length, .[0].value > 0]' totals)"
tare stat --json -o totals -e perf::PAGE-FAULTS:u=1,perf::PAGE-FAULTS:u=0:k=0 -- true
expect 'qualifiers' '[true,0]' "$(jq -c '.events | [.[0].value > 0, .[1].value]' totals)"

export TARE_SYSFS_ROOT=$PWD/sys
port=sys/class/infiniband/mlx5_0/ports/1 zone=sys/class/powercap/intel-rapl:0
mkdir -p $port/counters $port/../../device $zone
echo '4: ACTIVE' >$port/state
echo '100 Gb/sec (4X EDR)' >$port/rate
echo 1 >$port/../../device/numa_node
echo 0 >$port/counters/port_xmit_data
echo 'N/A (no PMA)' >$port/counters/symbol_error
echo package-0 >$zone/name
echo 1000 >$zone/max_energy_range_uj
echo 100 >$zone/energy_uj

tare list --check >out
expect_match out 'mlx5_0 +1 +ACTIVE +100 Gb/sec \(4X EDR\) +1$'
expect_match out 'mlx5_0_1:tx_bytes +bytes +counter +ok'
expect_match out 'symbol_error .*unavailable: .*no PMA'
expect 'escapes off a terminal' 0 "$(grep -c $'\033' out || true)"
expect 'a pattern' sysfs:::powercap:package-0:energy_uj "$(tare list --json ENERGY | jq -r '.events[].name')"
expect_status 1 tare list nothing-like-it

mkdir -p sys/block/sda
for columns in 11:13 15:18; do
    seq -s ' ' "${columns%:*}" >sys/block/sda/stat
    expect "fields of ${columns%:*} columns" "${columns#*:}" "$(tare stat --csv -e 'block:sda:*' -- true 2>&1 | grep -c ^sysfs)"
done

# Written in place, as the kernel's files never are empty.
tare stat --csv -o totals -e '*energy_uj' -- \
    sh -c "for value in 900 200 800 100; do echo \$value 1<>$zone/energy_uj; sleep 0.3; done"
expect_match totals 'energy_uj,2000,uJ,'
tare stat --csv -I 20ms -o rows -e mlx5_0_1:tx_bytes -- \
    sh -c "sleep 0.1; echo 250 1<>$port/counters/port_xmit_data; sleep 0.1"
expect 'the sum of intervals' '1000 1' "$(awk -F, 'NR > 1 { sum += $2 } END { print sum, (NR > 2) }' rows)"

unset TARE_SYSFS_ROOT
tare calibrate --json -e 'net:lo:?x_bytes' -o copy-times >costs
expect calibrate '[3,1,5,true]' \
    "$(jq -c '[(.reads, .advice, .probes | length), all(.reads[].direct_ns, .probes[].ns; . > 0)]' costs)"
echo 'State, a, S, 0, 1, 1, 0, x' | expect_status 0 tare compensate - copy-times 1us 4k
expect_match out '^State, a, S, 0.000000000000000, 0.999999000000000, '
