#!/bin/bash
# PAPI's own tests, from the staged source, on our components and the fixture nodes.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=tests/support/nodes.sh
. "$SOURCE/tests/support/nodes.sh"
tree=$BUILD/papi/tree/src
read -ra flags < <(pkg-config --cflags --libs papi)

# They size their arrays by num_native_events, which the sanitizer checks. One waits 10 s for traffic.
echo 'unsigned sleep(unsigned seconds) { return 0; }' >no_sleep.c
for test in ctests/all_native_events components/infiniband/tests/infiniband_{list_events,values_by_code}; do
    "$CC" -w -fsanitize=address -o "${test##*/}" -I"$tree"/{.,testlib} "$tree/$test.c" no_sleep.c \
        "$tree"/testlib/{test_utils,do_loops}.c "${flags[@]}"
done
export ASAN_OPTIONS=detect_leaks=0
ulimit -Sn 2048

# passes ROOT TEST
passes() {
    TARE_SYSFS_ROOT=$1 expect_status 0 "./$2"
    expect_match out PASSED
}

# The count that PAPI has before any enumeration, and the number of events that it then lists.
count_and_list() {
    echo "$(papi_component_avail | grep -A2 "^Name: *$1 " | sed -n 's/.*Native: \([0-9]*\),.*/\1/p')" \
        "$(papi_native_avail | grep -c "^| $1:::")"
}

mlx5_ports many 22
passes many infiniband_list_events
passes many infiniband_values_by_code
expect 'values of 22 ports' 1148 "$(grep -c '^0x.* infiniband:::.* = 0$' out)"
expect 'events of 22 ports' '1148 1148' "$(TARE_SYSFS_ROOT=many count_and_list infiniband)"

mlx5_ports mixed 2
put mixed/class/infiniband/cxgb4_0/ports/1/state '4: ACTIVE'
for file in port_{xmit,rcv}_{data,packets} symbol_error; do
    put mixed/class/infiniband/cxgb4_0/ports/1/counters/"$file" 'N/A (no PMA)'
done
passes mixed infiniband_values_by_code
expect_match out 'all:tx_bytes *= 0'
expect_match err 'all:tx_bytes leaves out a port .*cxgb4_0'

mlx5_ports node 2
slingshot_node node
cray_node node
gh200_node node
passes node all_native_events
# A port adds tx_bytes and rx_bytes to its files, and so do `all` and `local`.
sysfs=$((4 * (1500 + 2) + 4 + 21 + 1 + 4)) infiniband=$((2 * (50 + 2) + 4))
# Where PAPI does not know the processor, it adds the first of ours twice.
expect 'our events that were added' $((sysfs + infiniband)) \
    "$(sort -u out | grep -cE '^Added and Stopped (sysfs|infiniband):::')"
expect 'events of sysfs' "$sysfs $sysfs" "$(TARE_SYSFS_ROOT=node count_and_list sysfs)"

passes /sys all_native_events
read -r counted listed < <(count_and_list sysfs)
((listed > 0)) || fail 'the real sysfs has no events'
expect 'events of the real sysfs' "$listed" "$counted"

# From 7.1 on, PAPI asks each component for the events of a processor's presets.
for processor in snb hsw skx; do
    LIBPFM_FORCE_PMU=$processor TARE_SYSFS_ROOT=many papi_command_line OFFCORE_RESPONSE_0:NONE:u=1 >out 2>err || true
    expect_match out 'Failed adding: OFFCORE_RESPONSE_0'
    expect "what tare says on $processor" '' "$(grep tare: err)"
done
