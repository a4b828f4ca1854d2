#!/bin/bash
# Two ranks on two hosts made of namespaces, whose clocks are 5 s apart. They talk through TCP.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpicc mpirun ip jq nsenter
need_built json
need_namespaces
unshare --map-root-user --time --monotonic 5 --fork true || skip 'there are no time namespaces'
build mpicc calls "$SOURCE/tests/mpi/calls.c"

# In place of ssh: runs mpirun's daemon on the second host.
cat >agent <<END
#!/bin/sh
shift
exec nsenter --net=$PWD/net unshare --uts --time --monotonic 5 --fork sh -c "hostname second; \$*"
END
chmod +x agent
touch net
in_new_mounts 'ip link set lo up; unshare --net=net true
    ip link add one type veth peer name two netns ./net
    ip addr add 192.0.2.1/24 dev one; ip link set one up
    nsenter --net=net sh -c "ip addr add 192.0.2.2/24 dev two; ip link set two up; ip link set lo up"' \
    bash -c "$(declare -f mpi); mpi 2 --host 192.0.2.1,192.0.2.2 --mca plm_rsh_agent '$PWD/agent' \
        --mca btl tcp,self --mca pml ob1 --bind-to none tare record -o trace -e timing:::clock:wall_ns -- ./calls"

tare report --json trace >report.json 2>err
expect notices '' "$(cat err)"
expect 'the second clock' '["second",true,true]' "$(jq -c '.ranks[1] | [.host, .clock_uncertainty_ns > 0,
    (.clock_offset_ns - 5e9 | fabs) <= .clock_uncertainty_ns]' report.json)"
expect 'samplers, messages and unmatched ones' '[2,108,0]' \
    "$(jq -c '[(.counters | length), ([.traffic[].messages], [.traffic[].unmatched] | add)]' report.json)"
expect 'receives that end after their send starts' 108 "$(tare export trace | jq '.traceEvents as $all |
    [$all[] | select(.ph == "f") | . as $flow | select(any($all[]; .ph == "X" and .tid == $flow.tid and
    (.ts + .dur - $flow.ts | fabs) < 0.0005))] | length')"
