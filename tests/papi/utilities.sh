#!/bin/bash
# PAPI's own programs, on the real sysfs and on a fixture adapter.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need /usr/bin/papi_command_line
build_with_papi measure "$SOURCE/tests/papi/measure.c"

listed() {
    papi_native_avail | awk -v prefix="^$1:::" '$1 == "|" && $2 ~ prefix { print $2 }'
}

expect_status 0 papi_component_avail
for component in perf_event infiniband sysfs timing sde; do
    expect_match out "^Name: +$component "
done
listed sysfs >names
expect_match names '^sysfs:::net:lo:rx_bytes$'
split -l 500 names part.
for part in part.*; do
    expect_status 0 ./measure "$(paste -sd, "$part")" ''
done
listed timing >names
expect_match names '^timing:::clock:wall_ns$'
expect_status 0 ./measure "$(paste -sd, names)" ''
expect 'values of timing' "$(wc -l <names)" "$(grep -v error out | wc -w)"
papi_native_avail >out
expect_match out 'timing:::region:NAME:total_ns'
expect_status 0 papi_command_line timing:::clock:wall_ns
expect_match out '^timing:::clock:wall_ns : \s*[1-9]'

# A program that was built for a stock PAPI of the same version: Debian's own, if that is the one.
stock=/usr/bin/papi_command_line
if [ "$(/usr/bin/papi_version | cut -d. -f1,2)" != "$(papi_version | cut -d. -f1,2)" ]; then
    stock=./papi_command_line
    tree=$BUILD/papi/tree/src
    "$CC" -w -o $stock -I"$tree"/{.,testlib} "$tree"/{utils/papi_command_line,testlib/do_loops}.c \
        -L"$PREFIX/lib" -lpapi
fi
LD_LIBRARY_PATH=$PREFIX/lib $stock sysfs:::gauge:class/net/lo/mtu >out
expect_match out "^sysfs:::gauge:class/net/lo/mtu : \s*$(cat /sys/class/net/lo/mtu)"

export TARE_SYSFS_ROOT=$PWD/sys
mkdir sys
papi_component_avail >out
expect_match out 'Disabled: no adapter with counters'
port=sys/class/infiniband/mlx5_0/ports/1
mkdir -p $port/{counters,hw_counters}
echo '4: ACTIVE' >$port/state
echo 1000 >$port/counters/port_xmit_data
echo 12 | tee $port/hw_counters/{lifespan,'odd name,32'} >/dev/null
expect 'every listed name' '0 0 0 12 0 0' "$(./measure "$(listed infiniband | paste -sd,)" '')"
papi_command_line infiniband:::mlx5_0_1_ext:lifespan >out
expect_match out '^infiniband:::mlx5_0_1_ext:lifespan : \s*12 ms'
