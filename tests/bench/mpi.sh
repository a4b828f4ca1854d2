#!/bin/bash
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpicc mpirun

build mpicc wrapping "$SOURCE"/tests/{bench/mpi,support/bench}.c -lm
mpi 1 tare record -o trace -- ./wrapping
