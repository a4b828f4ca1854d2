#!/bin/bash
# What wrapping adds to an MPI call, and how many bytes polling takes.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpicc mpirun

build mpicc wrapping "$SOURCE"/tests/{bench/mpi,support/bench}.c -lm
missed=0
mpi 1 tare record -o trace -- ./wrapping || missed=1
[ "$(column MPI_Allreduce calls trace)" -gt 0 ] || fail 'the calls were not traced'

build mpicc polls "$SOURCE/tests/mpi/polls.c"
polls=$(mpi 2 env TARE_TRACE=polled LD_PRELOAD="$PREFIX/lib/libtare-mpi.so.1" ./polls test 2s)
bytes=$(cat polled/*.tare | wc -c)
echo "2 s of polling: $polls calls of MPI_Test in $bytes bytes, before packing; at most 1000000"
[ "$bytes" -le 1000000 ] && [ "$missed" = 0 ]
