#!/bin/bash
# The estimate for real recordings, and the calls that each adapter times.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq clang mpicc.mpich mpicc.openmpi
need_built json ompt mpi-mpich mpi-openmpi

for reader in stalls timed_calls; do
    "$BUILD/libtool" --quiet --tag=CC --mode=link "$CC" -D_GNU_SOURCE -I"$SOURCE"/src{,/include} -o $reader \
        "$SOURCE/tests/compensate/$reader.c" "$BUILD"/lib{analysis,record,base}.la
done
workers=$SOURCE/tests/compensate/workers.c
export OMP_WAIT_POLICY=passive

# All that the joined thread's regions have cost comes off the run.
build "$CC" workers "$workers"
tare record -o trace -- ./workers 200000
tare compensate --json trace >estimate
expect 'the object' '["traced_ns","compensated_ns","low_ns","high_ns","caveats"]' "$(jq -c keys_unsorted estimate)"
expect 'files without -o' 'estimate stalls timed_calls trace workers' "$(echo *)"
file_flags=$(od -An -tu4 -j24 -N4 trace/*.tare)
expect 'the flag for Intel' "$(grep -c -m1 GenuineIntel /proc/cpuinfo || true)" $((file_flags >> 8 & 1))
is_wide_amd=$(awk '/^vendor_id/ { amd = /AuthenticAMD/ } /^cpu family/ { wide = amd && $NF >= 26 } END { print wide + 0 }' /proc/cpuinfo)
expect 'the flag for a wide core of AMD' "$is_wide_amd" $((file_flags >> 9 & 1))
cost=$(($(column piece total_ns trace) - $(column piece corrected_ns trace)))
expect 'the gain' true "$(jq --argjson cost "$cost" \
    '.low_ns < .compensated_ns and .compensated_ns < .high_ns and .traced_ns - .compensated_ns > $cost and $cost > 0' estimate)"
expect 'the same with -o' "$(cat estimate)" "$(tare compensate --json trace -o compensated)"
(($(column 'pthread:join.*' total_ns compensated) < $(column 'pthread:join.*' total_ns trace) - cost)) ||
    fail 'the join has kept its length'
expect_status 64 tare compensate --json a b 1 1

build "$CC" functions -finstrument-functions "$workers"
for option in --every=2 --kinds=user --functions={main,nothing} --budget=50%; do
    tare record -fo trace "$option" -- ./functions 10
    tare compensate trace >out 2>err
    expect_match out '^Caveat: not all calls are in the trace'
done
tare record -fo trace -- true 2>err
tare compensate trace >out 2>err
expect_match err 'has no events'

# expect_timed ADAPTER CALLS COMMAND...: those after a thread's last change of chunk are not told.
expect_timed() {
    local told
    tare record -fo trace -- "${@:3}" 2>err </dev/null
    mapfile -t told < <(./timed_calls trace)
    ((told[$1] > $2 / 3 && told[$1] < $2 + 100)) || fail "adapter $1 has timed ${told[$1]} of $2 calls"
}

expect_timed 0 40000 ./functions 20000
tare compensate trace >out
expect_match out '^Caveat: .*the same binary with empty hooks'
build clang ompt -fopenmp "$workers"
expect_timed 1 20000 ./ompt 5000
build gcc gomp -fopenmp "$workers"
expect_timed 2 20000 ./gomp 5000
build mpicc.mpich mpich -DWITH_MPI "$workers"
expect_timed 3 40000 mpirun.mpich -n 1 ./mpich 20000
build mpicc.openmpi openmpi -DWITH_MPI "$workers"
expect_timed 4 40000 mpirun.openmpi --allow-run-as-root -n 1 ./openmpi 20000

# The file grows before an MPI call begins or after it, since other ranks would wait for one inside.
tare record -fo trace --kinds mpi -- mpirun.mpich -n 1 ./mpich 1000000 2>err
read -r inside outside < <(./stalls trace MPI_Barrier)
((outside > 2 * inside)) || fail "$inside stalls lie inside calls, and $outside outside"
