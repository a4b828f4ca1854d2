# shellcheck shell=bash
# Folders that stand for the /sys of machines that we lack. Each function adds to the folder $1.

# put FILE TEXT: in place, as the kernel's files never are empty.
put() {
    [ -d "${1%/*}" ] || mkdir -p "${1%/*}"
    printf '%b\n' "$2" 1<>"$1"
}

# mlx5_ports ROOT COUNT: adapters of one port and 50 files each.
mlx5_ports() {
    local i port
    for ((i = 0; i < $2; i++)); do
        port=$1/class/infiniband/mlx5_$i/ports/1
        mkdir -p "$port"/{counters,hw_counters}
        put "$port/state" '4: ACTIVE'
        put "$port/rate" '200 Gb/sec (4X HDR)'
        echo 0 | tee "$port"/counters/{port_{xmit,rcv}_{data,packets},unicast_xmit_packets,error_{1..16}} \
            "$port"/hw_counters/{rx_{write,read}_requests,out_of_buffer,counter_{1..26}} >/dev/null
    done
}

# 4 adapters of 1,500 files each.
slingshot_node() {
    local i function file
    for i in 0 1 2 3; do
        function=$1/devices/pci0000:00/0000:0$i:00.0
        mkdir -p "$function"/{telemetry,cxi/cxi$i} "$1/class/cxi"
        ln -s ../.. "$function/cxi/cxi$i/device"
        ln -s "../../devices/pci0000:00/0000:0$i:00.0/cxi/cxi$i" "$1/class/cxi/"
        put "$function/numa_node" 0
        put "$function/properties/link" 1
        put "$function/properties/speed" 200000
        for file in hni_sts_{tx,rx}_ok_octets hni_{tx,rx}_paused_{0..7} oxe_mcu_meas_{1..1482}; do
            put "$function/telemetry/$file" 0@1766741234.004512877
        done
    done
}

# With the RAPL zones that repeat a part of its energy.
cray_node() {
    local folder=$1/cray/pm_counters zone=$1/class/powercap/intel-rapl:0 part
    for part in '' cpu_ memory_ accel{0..3}_; do
        put "$folder/${part}energy" '1000 J 5120044310221 us'
        put "$folder/${part}power" '655 W 5120044310221 us'
    done
    put "$folder/power_cap" '0 W'
    put "$folder/cpu0_temp" '47 C 5120044310221 us'
    put "$folder/freshness" 50113377
    put "$folder/generation" 12
    put "$folder/startup" 1766000000123456
    put "$folder/version" 3
    put "$folder/raw_scan_hz" 10
    put "$zone/name" package-0
    put "$zone/max_energy_range_uj" 65532610987
    put "$zone/energy_uj" 1000000
}

# Its meters read 400, 100, 60 and 10 W.
gh200_node() {
    local i=0 meter device
    for meter in Module:400 Grace:100 CPU:60 SysIO:10; do
        device=devices/LNXSYSTM:00/ACPI000D:0$i
        put "$1/$device/name" power_meter
        put "$1/$device/power1_oem_info" "${meter%:*} Power Socket 0"
        put "$1/$device/power1_average" "${meter#*:}000000"
        put "$1/$device/power1_average_interval" 50
        mkdir -p "$1/class/hwmon/hwmon$i"
        ln -s "../../../$device" "$1/class/hwmon/hwmon$((i++))/device"
    done
}
