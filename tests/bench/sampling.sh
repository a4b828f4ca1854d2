#!/bin/bash
# What sampling hot code adds to a program, beside perf.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need perf

build "$CC" hydro -fopenmp -Wl,--as-needed "$SOURCE"/tests/{bench/hydro,support/bench}.c -lm
build_benchmark sampling "$SOURCE"/tests/bench/{sampling,turns}.c
OMP_NUM_THREADS=2 OMP_PROC_BIND=true ./sampling 2> >(grep -v 'was recorded' >&2)
