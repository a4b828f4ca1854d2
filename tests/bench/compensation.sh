#!/bin/bash
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need clang mpicc mpirun
export OMPI_CC=clang MPICH_CC=clang OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# median COMMAND...: of the nanoseconds that five runs print.
median() {
    for _ in 1 2 3 4 5; do "$@"; done | sort -n | sed -n '3s/\..*//p'
}

traced() {
    rm -rf trace && tare record -o trace -- ./dense 2>/dev/null
}

# Tracing must add 30%. How short a region that takes depends on the processor.
for chain in 30 24 18 12 6; do
    dense=(-fopenmp "-DCHAIN=$chain" "$SOURCE"/tests/{bench/dense,support/bench}.c -lm)
    build mpicc dense "${dense[@]}"
    build mpicc plain -DTARE_DISABLE "${dense[@]}"
    (($(median traced) * 100 < $(median ./plain) * 135)) || break
done
printf '\nEach region holds a chain of %d multiplications and additions.\n' "$chain"
build_benchmark compensation "$SOURCE/tests/bench/compensation.c"
./compensation </dev/null
