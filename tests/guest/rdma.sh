#!/bin/bash
# The infiniband component under a real kernel, with Soft-RoCE and with the fake adapter.
# shellcheck source=tests/guest/guest.sh disable=SC2154,SC2317
. "${SOURCE:?run this through make}/tests/guest/guest.sh"
need ibv_rc_pingpong rdma
build_with_papi measure "$SOURCE/tests/papi/measure.c"
build "$CC" regions "$SOURCE/tests/counts/commands.c"

cat >pingpong <<'END'
ibv_rc_pingpong -d rxe0 -g 1 -e -n 100 >/dev/null &
until ibv_rc_pingpong -d rxe0 -g 1 -e -n 100 127.0.0.1 >/dev/null 2>&1; do sleep 0.2; done
wait
END

soft_roce() {
    local sends=infiniband:::rxe0_1_ext:rdma_sends mode
    for mode in direct batch sampled; do
        expect "sends, $mode" 200 "$(TARE_READ=$mode ./measure $sends 'sh pingpong; sleep 0.3')"
    done

    echo 10000 >/sys/class/infiniband/rxe0/ports/1/hw_counters/lifespan
    expect 'batch, past the cache' 200 "$(TARE_READ='batch' ./measure $sends 'sh pingpong')"
    echo 10 >/sys/class/infiniband/rxe0/ports/1/hw_counters/lifespan

    for mode in direct batch; do
        expect "a device that returns, $mode" $'200 0\nerror -3\n200 4\n200 2\n400 2' \
            "$(TARE_READ=$mode ./measure $sends,$sends:status 'sh pingpong; sleep 0.1' \
                'rdma link delete rxe0' '' 'rdma link add rxe0 type rxe netdev d0' \
                'sh pingpong; sleep 0.1' 2>err)"
        expect 'lines on stderr' 1 "$(grep -c 'rdma_sends: No such device' err)"
    done
}

regions_around_soft_roce() {
    local sends=infiniband:::rxe0_1_ext:rdma_sends
    TARE_READ='batch' TARE_REPORT=batch TARE_REGION_EVENTS=$sends ./regions 'sh pingpong' '' 'sh pingpong; sh pingpong'
    expect 'sends by region' '1:200 2:0 3:400' "$(awk '/rdma_sends/ { on = 1 } on && NF == 4 && $1 == $2 { print $4 ":" $1 }' batch | sort | xargs)"
    TARE_REPORT=direct TARE_REGION_EVENTS=$sends ./regions 'sh pingpong; sleep 0.1' ''
    expect_match direct ' 200 +1 \(cached\)$'
    expect_match direct ' - +2 \(too short'
}

widths_and_errors() {
    local port=infiniband:::fake0_1 events
    events=$port:link_downed,$port:symbol_error,$port:port_xmit_wait,$port:port_xmit_data
    load_fake ext=1
    expect 'extended widths' '1 257 16843009 72340172838076673' \
        "$(./measure $events "echo 1 >$fake/fill")"
    events=${events//,/:status,}:status,$port:local_link_integrity_errors:status
    expect 'extended, all ones' '1 1 1 0 1' "$(./measure "$events" "echo 255 >$fake/fill")"
    load_fake ext=2
    expect 'extended without the unicast files' '72340172838076673 0' \
        "$(./measure $port:port_xmit_data,$port:port_xmit_data:status "echo 1 >$fake/fill")"
    load_fake ext=0
    expect 'legacy bytes' 67372036 "$(./measure $port:tx_bytes "echo 1 >$fake/fill")"
    expect 'legacy, all ones' '1 1 1 1 1' "$(./measure "$events" "echo 255 >$fake/fill")"
    expect 'EINVAL in mid-run' $'error -3\n5\n1' \
        "$(./measure $port:link_downed:status "echo 1 >$fake/fail" '' "echo 0 >$fake/fail" 2>err)"
    echo 1 >"$fake/fail"
    expect_status 1 ./measure $port:link_downed
    expect_match err 'counters/link_downed: Invalid argument'
    load_fake sw=1
    expect 'a switch' 0 "$(./measure infiniband:::fake0_0:link_downed '')"
}

# queries_of_one_read MODE EVENTS
queries_of_one_read() {
    TARE_READ=$1 ./measure "$2" "cat $fake/queries >before" "cat $fake/queries >after" >/dev/null
    echo $(($(cat after) - $(cat before)))
}

queries_of_each_mode() {
    local mode
    for mode in direct batch sampled:1h; do queries_of_one_read $mode "$1"; done | paste -sd' '
}

driver_queries() {
    local events
    load_fake opt=1
    echo 0 >"$fake/queries" # the kernel makes some when the device registers
    ./measure ''
    expect 'queries at initialisation' 0 "$(cat "$fake/queries")"
    events=$(seq -s, -f 'infiniband:::fake0_1_ext:counter_%03g' 2 17)
    expect 'queries for hw_counters' '16 1 0' "$(queries_of_each_mode "$events")"
    expect 'queries for counters' '2 2 0' \
        "$(queries_of_each_mode infiniband:::fake0_1:tx_bytes,infiniband:::fake0_1:rx_bytes)"
    load_fake opt=1 nhw=200
    expect 'a reply too large for netlink' 16 "$(queries_of_one_read batch "$events")"
}

other_namespace() {
    load_fake
    unshare --mount --net sh -c "mount -t sysfs sysfs /sys; '$PREFIX/bin/papi_component_avail'" >out
    expect_match out 'Disabled: fake0 shows no counters: .* network namespace'
}

all() {
    soft_roce
    regions_around_soft_roce
    widths_and_errors
    driver_queries
    other_namespace
}

in_guest all
