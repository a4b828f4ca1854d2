#!/bin/bash
# shellcheck source=tests/support/script.sh
. "$SOURCE/tests/support/script.sh"
need clang mpicc mpirun
export OMPI_CC=clang MPICH_CC=clang OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

build mpicc dense -fopenmp "$SOURCE"/tests/{bench/dense,support/bench}.c -lm
build mpicc plain -fopenmp -DTARE_DISABLE "$SOURCE"/tests/{bench/dense,support/bench}.c -lm
build_benchmark compensation "$SOURCE/tests/bench/compensation.c"
./compensation </dev/null
