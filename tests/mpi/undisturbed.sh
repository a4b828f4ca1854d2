#!/bin/bash
# The wrappers leave a job alone: its untraced ranks, and its callbacks.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"

for family in openmpi mpich; do
    compile $family requests "$SOURCE/tests/mpi/requests.c"
    launch $family 1 ./requests plain : -n 1 tare record -o $family-half -- ./requests plain
    tare report --json $family-half >report.json 2>err
    expect_match err 'rank 0 of 2 is not in the trace'
    expect "a missing rank of $family" '[[0,0,2],[1,null,null]]' "$(jq -c '[[.missing_ranks[][]],
        (.ranks[] | [.rank, .late_sender_ns, .collective_wait_ns])]' report.json)"

    # shellcheck disable=SC2016
    tare record -o $family-script -- sh -c 'mpirun.$0 $1 -n 2 ./requests plain
        mpirun.$0 $1 -n 1 ./requests plain : -n 1 env -u LD_PRELOAD ./requests plain' \
        $family "$([ $family = mpich ] || echo --oversubscribe)" 2>err </dev/null
    expect_match err 'lacks rank 1 of 2'

    "mpicxx.$family" -O2 -DOMPI_SKIP_MPICXX -o callbacks "$SOURCE/tests/mpi/callbacks.cc"
    expect "callbacks of $family" 'jumped caught' \
        "$(launch $family 2 tare record -o $family-callbacks -- ./callbacks | xargs)"
    expect_traffic $family-callbacks '0,1,3,6 1,0,1,0'
    expect "calls of $family" 'Finalize:2 Init:2 Recv:4 Send:4' "$(calls $family-callbacks)"
    echo 'int PMPI_Finalize(void); int MPI_Finalize(void) { return PMPI_Finalize(); }' >tool.c
    "$CC" -shared -fPIC -o tool.so tool.c
    launch $family 2 env LD_PRELOAD=./tool.so tare record -o $family-tool -- ./callbacks >out
    expect_traffic $family-tool '0,1,3,6 1,0,1,0'
done
