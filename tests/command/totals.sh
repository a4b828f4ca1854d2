#!/bin/bash
# The joules and bytes of a region count each thing once, whatever overlaps among the events.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=tests/support/nodes.sh
. "$SOURCE/tests/support/nodes.sh"
need ip jq python3
need_built json
need_namespaces

cat >work.c <<'END'
#include <stdlib.h>
#include <tare.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    TARE_SCOPE("work");
    return usleep(200000) || system(argv[argc - 1]) || usleep(200000);
}
END
build "$CC" work work.c

# total COLUMN EVENTS: of a region in which the files of before/ get the texts of those in after/.
total() {
    rm -rf sys trace
    cp -a before sys
    # shellcheck disable=SC2016
    TARE_SYSFS_ROOT=sys tare record -o trace -e "$2" -- \
        ./work 'cd after; find . -type f | while read -r file; do cat "$file" 1<>"../sys/$file"; done'
    column work "$1" trace
}

# rises FILE TEXT: from 0, unless the file is there.
rises() {
    [ -e "before/$1" ] || put "before/$1" 0
    put "after/$1" "$2"
}

for link in eth0:1200 eth1:800 bond0:2000 bond0.5:500 br0:500; do
    rises "class/net/${link%:*}/statistics/tx_bytes" "${link#*:}"
done
for link in bond0:eth0 bond0:eth1 bond0.5:bond0 br0:bond0.5; do
    ln -s "../${link#*:}" "before/class/net/${link%:*}/lower_${link#*:}"
done
expect 'a bridge on a VLAN on a bond' 2000 "$(total bytes 'net:*:tx_bytes')"
expect 'without the ports' 2000 "$(total bytes 'net:b*:tx_bytes')"
rises class/net/idle/statistics/tx_bytes 0
ln -s ../idle before/class/net/br0/lower_idle
expect 'a bridge, and its idle port' 500 "$(total bytes net:idle:tx_bytes,net:br0:tx_bytes 2>err)"
expect_match err 'leave out sysfs:::net:idle:tx_bytes'
expect 'which count' no,yes "$(tare report --json --counters trace | jq -r '[.counters[].in_totals] | join(",")')"

rises class/infiniband/rxe0/ports/1/hw_counters/sent_bytes 1100
put before/class/infiniband/rxe0/parent eth0
expect 'Soft-RoCE on an interface' 1200 "$(total bytes rxe0_1:tx_bytes,net:eth0:tx_bytes)"
for file in tx_bytes:1000 send_bytes:900 recv_bytes:500; do
    rises "class/infiniband/efa_0/ports/1/hw_counters/${file%:*}" "${file#*:}"
done
expect 'parts of the traffic' 1500 "$(total bytes 'efa_0_1*_bytes')"
rm -r {before,after}/class/infiniband

for disk in sda:30 sda1:10 sda2:20 sdb:10 md0:20; do
    put "before/class/block/${disk%:*}/stat" '0 0 0 0 0 0 0 0 0 0 0'
    rises "class/block/${disk%:*}/stat" "1 0 ${disk#*:} 0 0 0 0 0 0 0 0"
done
echo 1 | tee before/class/block/sda{1,2}/partition >/dev/null
mkdir -p before/class/block/md0/slaves/{sda1,sdb}
expect 'a RAID on a disk and a partition' $((40 * 512)) "$(total bytes 'block:*:read_bytes')"
expect 'partitions alone' $((30 * 512)) "$(total bytes 'block:sda?:read_bytes')"
expect 'a RAID, and one of its disks' $((20 * 512)) "$(total bytes block:sda:read_bytes,block:md0:read_bytes 2>err)"

mlx5_ports before 2
for port in mlx5_0/ports/1:100 mlx5_1/ports/1:150 smi0/ports/1:60 smi0/ports/2:40; do
    rises "class/infiniband/${port%:*}/counters/port_xmit_data" "${port#*:}"
done
expect 'ports, their planes, all and local' 1000 "$(total bytes 'infiniband:::*:tx_bytes')"
expect 'all alone' 1000 "$(total bytes infiniband:::all:tx_bytes)"
expect 'local and another port' 1000 "$(total bytes infiniband:::local:tx_bytes,mlx5_1_1:tx_bytes)"

slingshot_node before
rises class/cxi/cxi1/device/telemetry/hni_sts_tx_ok_octets 3000@1766741235.004512877
expect Slingshot 3000 "$(total bytes 'cxi:*:tx_bytes,cxi:cxi1:hni_sts_tx_ok_octets')"
cp -a before/devices/pci0000:00/0000:01:00.0 before/devices/pci0000:00/0000:01:00.1
mkdir before/class/cxi/cxi4 before/devices/pci0000:00/0000:01:00.1/physfn
ln -s ../../../devices/pci0000:00/0000:01:00.1 before/class/cxi/cxi4/device
rises class/cxi/cxi4/device/telemetry/hni_sts_tx_ok_octets 3000@1766741235.004512877
expect 'with a virtual function' 3000 "$(total bytes cxi:all:tx_bytes)"
rm -r {before,after}/class/cxi/cxi4

cray_node before
for part in :1700 cpu_:1200 memory_:1050 accel0_:1300; do
    rises "cray/pm_counters/${part%:*}energy" "${part#*:} J 5120044410221 us"
done
rises class/powercap/intel-rapl:0/energy_uj 191000000
expect 'a Cray node' 700 "$(total joules 'cray:*energy,*energy_uj')"
expect 'its parts' 490 "$(total joules '*energy_uj,cray:accel?_energy')"
rises cray/pm_counters/energy 'no value'
total joules cray:energy,cray:cpu_energy >/dev/null 2>err
expect 'a counter that fails' '[null,[null,200]]' "$(tare report --json trace | jq -c '.regions[0].joules' |
    jq -cs --argjson values "$(tare report --json --counters trace | jq '[.region_counters[].value]')" '. + [$values]')"
rises cray/pm_counters/energy '1700 J 5120044410221 us'

# A meter's joules are its watts over the time.
gh200_node before
total joules 'hwmon:power_meter:*' >/dev/null
expect 'the watts of a GH200' 400 "$(tare report --json trace | jq '.regions[0] | .joules / .total_ns * 1e9 | round')"
TARE_SYSFS_ROOT=sys tare stat --json -o totals -- sleep 0.2
expect 'meters in the default list' '[400,100,60,10]' \
    "$(jq -c '[.events[] | select(.name | test("power_meter.*energy_uj")).per_second / 1e6 | round]' totals)"
expect 'Slingshot and Cray in it' '8 7' \
    "$(grep -c ':::cxi:cxi.:.x_bytes' totals) $(grep -c ':::cray:.*energy' totals)"

# Real interfaces: a macvlan on a bridge on one end of a veth pair. Only our frames cross them.
cat >send.py <<'END'
import socket
link = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
link.bind(("upper", 0))
for _ in range(2):
    link.send(b"\x02" * 12 + b"\x88\xb5" + bytes(986))
END
rm -r trace
in_new_mounts 'mount -t sysfs sysfs /sys
    [ ! -e /proc/sys/net/ipv6 ] || echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
    ip link add name port up type veth peer name far; ip link set dev far up
    ip link add name middle up type bridge mcast_snooping 0; ip link set dev port master middle
    ip link add link middle name upper up type macvlan
    until ip link show dev upper | grep -q "state UP"; do sleep 0.05; done' \
    tare record -o trace -e 'net:*:tx_bytes' -- ./work 'python3 send.py'
expect 'real stacked interfaces' '6000 2000' \
    "$(column 'sysfs:::net:.*' total --counters trace) $(column work bytes trace)"
