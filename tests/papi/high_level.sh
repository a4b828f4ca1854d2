#!/bin/bash
# PAPI's high-level API, which discards all its output at the first error.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=tests/support/nodes.sh
. "$SOURCE/tests/support/nodes.sh"
need jq
build_with_papi high_level "$SOURCE/tests/papi/high_level.c"
build_with_papi measure "$SOURCE/tests/papi/measure.c"
export TARE_SYSFS_ROOT=$PWD/sys

# values EVENT: in the order of the regions.
values() {
    jq -r --arg event "$1" '[.. | objects | select(.[$event] | strings)] | sort_by(.name) | map(.[$event]) | join(" ")' \
        papi_hl_output/*.json
}

mlx5_ports sys 1
port=sys/class/infiniband/mlx5_0/ports/1 sent=infiniband:::mlx5_0_1:tx_bytes
PAPI_EVENTS=$sent,infiniband:::mlx5_0_1:tx_bytez,timing:::clock:wall_ns \
    expect_status 0 ./high_level "echo 250 >$port/counters/port_xmit_data"
expect_match err 'mlx5_0_1:tx_bytez is no event'
expect 'beside a wrong name' 1000 "$(values $sent)"

export PAPI_EVENTS=sysfs:::counter:a,sysfs:::counter:b,sysfs:::counter:c
for later in '' '&'; do
    rm -r papi_hl_output
    echo 0 | tee sys/{a,b,c} >/dev/null
    expect_status 0 ./high_level 'echo 1 | tee sys/a sys/b' 'echo 3 >sys/a; : >sys/b' \
        "${later}echo 7 >sys/a" 'echo 15 | tee sys/a sys/b'
    expect 'a good file' '1 2 4 8' "$(values sysfs:::counter:a)"
    expect 'a file that is empty for a while' '1 0 0 14' "$(values sysfs:::counter:b)"
    expect 'warnings' '1 1' "$(wc -l <err) $(grep -c 'sys/b is empty' err)"
done

rm -r papi_hl_output
echo 0 | tee sys/{a,b,c} >/dev/null
expect_status 0 ./high_level 'echo 1 >sys/a; : >sys/b' stop '&echo 3 >sys/a'
expect 'a new thread after a stop' '1 2' "$(values sysfs:::counter:a)"

rm -r papi_hl_output
echo 5 >sys/b
PAPI_EVENTS=sysfs:::gauge:b=instant expect_status 0 ./high_level 'echo 7 >sys/b'
expect 'a gauge' 7 "$(jq -r '.. | ."sysfs:::gauge:b"? | strings' papi_hl_output/*.json)"

for choice in error:'error -3' hold:0; do
    echo 5 >sys/b
    expect "the low-level API, $choice" "${choice#*:}"$'\n0\n4' \
        "$(TARE_ON_FAILURE=${choice%:*} ./measure sysfs:::counter:b ': >sys/b' '' 'echo 9 >sys/b' 2>err)"
    expect warnings 1 "$(wc -l <err)"
done
