#!/bin/bash
# Counter reads beside a bare pread loop, and beside PAPI's own component from the same source.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=tests/support/nodes.sh
. "$SOURCE/tests/support/nodes.sh"
need_namespaces

eval "options=($PAPI_OPTIONS)"
# shellcheck disable=SC2154
CFLAGS='-g -O2' "$SOURCE/components/build-papi" "$PAPI_SOURCE" "$BUILD/stock-papi" '' \
    "${options[@]}" --with-components='infiniband sde' --prefix=/usr
stock=$BUILD/stock-papi/root/usr/lib/libpapi.so
build_benchmark counters "$SOURCE/tests/bench/counters.c"
build_benchmark discovery "$SOURCE/tests/bench/discovery.c"
build_with_papi traffic "$SOURCE/tests/examples/counters.c"
status=0

# An adapter whose counters are the real sysfs files of lo.
# shellcheck disable=SC2016
in_new_mounts 'mount -t sysfs sysfs /sys; ip link set lo up; ./traffic >/dev/null
    mount -t tmpfs none /sys/class
    lo=/sys/devices/virtual/net/lo port=/sys/class/infiniband/mlx5_0/ports/1
    mkdir -p $port/counters $port/hw_counters /sys/class/net
    echo "4: ACTIVE" >$port/state
    ln -s $lo /sys/class/net
    ln -s $lo/statistics/* $port/hw_counters' ./counters "$stock" || status=1

for adapters in 20 200; do
    for ((i = 0; i < adapters; i++)); do
        folder=$adapters/class/infiniband/mlx5_$i/ports/1/hw_counters
        mkdir -p "$folder"
        echo 1 | tee "$folder"/counter_{1..50} >/dev/null
    done
done
slingshot_node Slingshot
cray_node Cray
gh200_node GH200
mlx5_ports 22-ports 22
./discovery "$stock" 20 200 Slingshot sysfs:::cxi:cxi3:tx_bytes Cray sysfs:::cray:energy \
    GH200 sysfs:::hwmon:power_meter:Module_Power_Socket_0 22-ports infiniband:::mlx5_21_1:tx_bytes \
    200 infiniband:::mlx5_199_1_ext:counter_50 || status=1
exit $status
