#!/bin/bash
# --sites names the program's own calls, from any language, and agrees with the other views.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need mpifort.openmpi mpifort.mpich

# sites TRACE: those of barriers, probes and receives, with their calls.
sites() {
    tare report --sites --json "$1" 2>err | jq -r '[.sites[] | select(.name | test("Barrier|Recv|Iprobe")) |
        "\(.name[4:]) \(.function) \(.file):\(.line) \(.calls)"] | sort | join(", ")'
}

# expect_sums TRACE [NS]: tallies and events are rounded apart, so their times may differ by NS.
expect_sums() {
    expect "sums of $1" '[true,true]' "$(tare report --sites --flat --ranks --json "$1" 2>/dev/null |
        jq -c --argjson slack "${2:-0}" '.sites as $sites | [
        ([.regions[] | select(.name | startswith("MPI_")) | . as $flat | $sites | map(select(.name == $flat.name)) |
            (map(.calls) | add) == $flat.calls and ((map(.total_ns) | add) - $flat.total_ns | fabs) <= $slack] |
            length > 0 and all),
        ([$sites[].wait_ns // 0] | add) ==
            ([.ranks[] | .late_sender_ns, .late_receiver_ns, .collective_wait_ns | . // 0] | add)]')"
}

cat >'a b.c' <<'END'
#include <mpi.h>
#include <unistd.h>
static inline __attribute__((always_inline)) void meet(void) { MPI_Barrier(MPI_COMM_WORLD); }
int main(int argc, char **argv)
{
    int rank, found;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 3; i++) meet();
    for (int i = 0; i < 50; i++) MPI_Iprobe(0, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (rank) MPI_Recv(&found, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else usleep(300000), MPI_Send(&found, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
END
wanted='Barrier main a b.c:13 2, Barrier meet a b.c:3 6, Iprobe main a b.c:10 100, Recv main a b.c:11 1'
compile mpich program 'a b.c'
launch mpich 2 tare record -o trace -- ./program
launch mpich 2 tare record -o summary --summary -- ./program
launch mpich 2 tare record -o thinned --skip 2 --thin MPI_Barrier -- ./program
rm program
expect sites "$wanted" "$(sites trace; cat err)"
expect 'the wait of the receive' true "$(tare report --sites --ranks --json trace |
    jq '(.sites[] | select(.line == 11) | .wait_ns) == .ranks[1].late_sender_ns and .ranks[1].late_sender_ns > 0')"
tare compensate -o compensated trace >/dev/null
expect 'compensated sites' "$wanted" "$(sites compensated)"
expect 'in parallel' "$(tare report --sites --json trace)" "$(mpi 2 tare report --parallel --sites --json trace)"
expect 'a summary' 'Barrier null null:null 8, Iprobe null null:null 100, Recv null null:null 1' "$(sites summary)"
expect_match err 'a summary has no sites'
expect 'thinned sites' 'Barrier main a b.c:13 2, Barrier meet a b.c:3 2, Barrier null null:null 4' \
    "$(sites thinned | cut -d, -f1-3)"
for trace in summary thinned; do
    expect "waits of $trace" '[null]' "$(tare report --sites --json $trace 2>err | jq -c '[.sites[].wait_ns] | unique')"
done
expect_sums thinned 200
for trace in trace compensated summary "$SOURCE"/tests/fixtures/traces/{1,2}; do
    expect_sums "$trace"
done

# Another tool, linked into the program. A frame whose size varies hides the site, and does no harm.
cat >tool.c <<'END'
#include <mpi.h>
#include <string.h>
static volatile int calls;
__attribute__((noinline)) int tool_MPI_Recv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status)
{ return PMPI_Recv(data, count, type, peer, tag, comm, status) + 0 * calls; }
int MPI_Recv(void *data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm, MPI_Status *status)
{ return tool_MPI_Recv(data, count, type, peer, tag, comm, status) + 0 * calls; }
int MPI_Barrier(MPI_Comm comm) { return PMPI_Barrier(comm) + 0 * calls; }
int MPI_Iprobe(int peer, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
    int size = ++calls * 64;
    char room[size];
    memset(room, calls, sizeof room);
    return PMPI_Iprobe(peer, tag, comm, found, status) + 0 * *(volatile char *)room;
}
END
compile mpich tooled 'a b.c' tool.c
launch mpich 2 tare record -o tooled.trace -- ./tooled
expect 'behind a tool' "${wanted/Iprobe main a b.c:10 100/Iprobe MPI_Iprobe tool.c:14 98, Iprobe main a b.c:10 2}" \
    "$(sites tooled.trace)"

cat >pair.F90 <<'END'
subroutine pair()
#if BINDING == 1
  include 'mpif.h'
#elif BINDING == 2
  use mpi
#else
  use mpi_f08
#endif
  integer :: i, rank, error
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do i = 1, 3
    call MPI_Barrier(MPI_COMM_WORLD, error)
    if (rank == 0) call MPI_Send(i, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
    if (rank == 1) call MPI_Recv(error, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end do
  call MPI_Barrier(MPI_COMM_WORLD, error)
end
END
echo 'use mpi; call MPI_Init(i); call pair1; call pair2; call pair3; call MPI_Finalize(i); end' >main.f90
wanted=$(for site in 'Barrier pair&_ pair.F90:12 6' 'Barrier pair&_ pair.F90:16 2' 'Recv pair&_ pair.F90:14 3'; do
    seq 3 | sed "s/.*/$site/"
done | sort | paste -sd, | sed 's/,/, /g')
for family in openmpi mpich; do
    for binding in 1 2 3; do
        "mpifort.$family" -g -O1 -DBINDING=$binding -Dpair=pair$binding -c -o pair$binding.o pair.F90
    done
    "mpifort.$family" -o fortran main.f90 pair?.o
    launch $family 2 tare record -o $family -- ./fortran
    expect "Fortran on $family" "$wanted" "$(sites $family)"
    expect_sums $family
done
