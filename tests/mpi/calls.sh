#!/bin/bash
# Every kind of MPI call, from C and Fortran, in the report, in each export and after compensation.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpicc mpifort mpirun jq pj_dump otf2-print babeltrace2 python3 zstd
need_built json otf2
build mpicc calls "$SOURCE/tests/mpi/calls.c"

mpi 4 tare record -o trace -e net:lo:rx_bytes -- ./calls
expect traffic $'0,1,54,512,0\n1,2,54,512,0\n2,3,54,512,0\n3,0,54,512,0' "$(tare report --traffic --csv trace | sed 1d)"
expect calls '4 80 84 4' "$(for name in MPI_Init_thread MPI_Isend MPI_Sendrecv_replace after; do column $name calls trace; done | xargs)"
expect notices '' "$(cat report.err)"
expect 'samplers on one node' 1 "$(tare report --json trace | jq '.counters | length')"
expect_status 1 mpi 4 tare record -o trace -- ./calls
expect_match err 'holds an earlier trace'

# How many flows there are, and whether each has its start and then its end.
flows() {
    tare export "$1" 2>err | jq -c '[.traceEvents[] | select(.cat == "mpi")] | group_by(.id) |
        [length, all(length == 2 and .[0].ph == "s" and .[0].ts <= .[1].ts)]'
}
expect flows '[216,true]' "$(flows trace)"
tare export --format paje -o trace.paje trace
expect links 216 "$(pj_dump trace.paje | grep -c '^Link')"
tare export --format otf2 -o otf2 trace
otf2-print -Werror otf2/traces.otf2 >out
expect 'OTF2 messages' '216 216' "$(grep -cE '^MPI_I?SEND ' out) $(grep -cE '^MPI_I?RECV ' out)"
expect_match out '^MPI_COLLECTIVE_END .*Operation: GATHER, .*Root: 0 .*Received: 16'
tare export --format ctf -o ctf trace
expect 'CTF messages' 216 "$(babeltrace2 ctf | grep -c tare:receive)"
for bound in --lower ''; do
    tare compensate $bound trace -o "compensated$bound" >out
    read -r messages _ _ faults < <(python3 -B "$SOURCE/tests/model/causality.py" "compensated$bound")
    expect "messages and faults of order, compensated $bound" '216 0' "$messages $faults"
done

OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
    tare record -o outside -- mpirun --oversubscribe -n 2 ./calls
expect 'around mpirun' '[108,true]' "$(flows outside)"

mpi 2 tare record -o paused -- ./calls pause
expect 'around a pause' '[128,true]' "$(flows paused)"
expect_match err '20 of 148 messages have only one'

cat >ring.F90 <<'END'
program ring
#if BINDING == 1
  include 'mpif.h'
#elif BINDING == 2
  use mpi
#else
  use mpi_f08
#endif
  integer :: rank, got, error
  call MPI_Init_thread(MPI_THREAD_FUNNELED, got, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call MPI_Send(rank, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, error)
  if (rank == 1) call MPI_Recv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
END
for binding in 1 2 3; do
    mpifort -DBINDING=$binding -o ring ring.F90
    mpi 2 tare record -o ring$binding -- ./ring
    expect "Fortran binding $binding" '8 [1,true]' "$(column 'MPI_.*' calls ring$binding) $(flows ring$binding)"
done

# Today's pj_dump, with its header, through the text form.
tare export --format paje ring3 | pj_dump -u -h -l 15 >ring.csv
echo '4 0.0000001' | tare compensate ring.csv - 30ns 4k >out 2>err
expect_match out '^Link, .*, PTP, rank 0/ring [0-9]+, rank 1/ring [0-9]+, '
