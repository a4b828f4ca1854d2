#!/bin/bash
# How fast large MPI jobs are analysed, and in how much memory.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpirun taskset
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

build_halo
build_benchmark analysis "$SOURCE/tests/bench/analysis.c"
./analysis </dev/null
