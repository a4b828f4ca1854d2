#!/bin/bash
# What a budget and a summary give, on the kernel of hydro.c.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc clang jq

sources=("-Wl,--as-needed" "$SOURCE"/tests/{bench/hydro,support/bench}.c -lm)
build clang hydro -fopenmp "${sources[@]}"
build clang planted -fopenmp -DPLANTED_NS=2000 "${sources[@]}"
build gcc functions -Wno-unknown-pragmas -finstrument-functions "${sources[@]}"
build_benchmark budget "$SOURCE/tests/bench/budget.c"
OMP_NUM_THREADS=2 OMP_PROC_BIND=true ./budget
