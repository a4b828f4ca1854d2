#!/bin/bash
# However an operation starts and ends, each message meets its own receive.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need otf2-print
need_built otf2

# try CASE TRAFFIC
try() {
    launch "$family" 2 tare record -o "$family-$1" -- "./$family" "$1"
    expect_traffic "$family-$1" "$2"
}

for family in openmpi mpich; do
    compile $family $family "$SOURCE/tests/mpi/requests.c"
    try truncated 0,1,4,31
    try refused 0,1,1,1
    try mismatched 0,1,1,1
    try freed 0,1,3,21
    try cancelled 0,1,2,11
    try buffered 0,1,6,500001
    try threads '0,0,2000,0 0,1,1,1 1,1,2000,0'
    try threads_free_handles '0,1,2,9 1,0,1,1'
    try late_for_group 0,1,1,1
    expect 'a wait for the makers of a communicator' true \
        "$(tare report --ranks --json $family-late_for_group | jq '.ranks[0].collective_wait_ns > 5e8')"
    launch $family 3 tare record -o $family-tags -- ./$family other_tag
    expect_traffic $family-tags '0,1,1,1 2,0,1,2'
    try files 0,1,1,1
    expect "file calls of $family" \
        'Barrier:2 File_close:2 File_iwrite_all:2 File_open:2 File_set_view:2 Finalize:2 Init_thread:2 Recv:1 Ssend:1 Wait:2' \
        "$(calls $family-files)"

    # Linked to the wrappers, with no trace asked for.
    compile $family linked "$SOURCE/tests/mpi/requests.c" -ltare-mpi
    TARE_REPORT=stderr launch $family 1 ./linked threads : -n 1 env -u TARE_REPORT ./linked threads 2>err
    expect_match err '^ +2000 .* MPI_Isend$'
done

try large 0,1,3,21
try both_ways '0,1,3,21 1,0,2,20'
try partitioned 0,1,4,31
try duplicates 0,1,3,21
try session '0,1,1,10 1,0,1,10'
launch mpich 2 tare record -o persistent -- ./mpich persistent_collectives
tare report --ranks persistent >out 2>err
expect_match err ' 2 of 9 collectives have only some of their members'

cat >spawn.c <<'END'
#include <mpi.h>
int main(int argc, char **argv)
{
    MPI_Comm others, all;
    int rank, data = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&others);
    int is_child = others != MPI_COMM_NULL;
    if (!is_child)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv_replace(&data, 1, MPI_INT, !rank, 0, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(&data, 1, MPI_INT, rank, 0, rank, 0, others, MPI_STATUS_IGNORE);
    MPI_Intercomm_merge(others, is_child, &all);
    MPI_Barrier(all);
    MPI_Comm_free(&all);
    MPI_Comm_disconnect(&others);
    return MPI_Finalize();
}
END
compile openmpi spawn spawn.c
tare record -o spawned -- timeout 120 mpirun.openmpi --oversubscribe -n 2 ./spawn </dev/null
tare export --format otf2 -o otf2 spawned 2>err
expect_match err '8 of them have the other in another job'
# The locations are the parent's rank 0, the child's rank 0, the parent's rank 1 and the child's.
expect 'senders and receivers' '0-2 1-3 2-0 3-1' "$(otf2-print -Werror otf2/traces.otf2 |
    sed -nE 's/^MPI_SEND +([0-9]+) .*Receiver: [^<]*<([0-9]+)>.*/\1-\2/p' | sort | xargs)"
expect 'sizes of groups' 2 "$(otf2-print -G otf2/traces.otf2 | sed -nE 's/.*COMM_GROUP.* ([0-9]+) Members.*/\1/p' | sort -u)"
