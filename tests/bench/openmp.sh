#!/bin/bash
# What tracing adds to short OpenMP loops, beside an empty tool and LTTng-UST.
# shellcheck source=tests/bench/lttng.sh
. "${SOURCE:?run this through make}/tests/bench/lttng.sh"
need clang

build clang hydro -fopenmp -Wl,--as-needed "$SOURCE"/tests/{bench/hydro,support/bench}.c -lm
build clang empty.so -shared -fPIC -Wl,--as-needed "$SOURCE/tests/bench/peer_tool.c"
build clang lttng.so -shared -fPIC -Wl,--as-needed "$SOURCE/tests/bench/peer_tool.c" "${with_lttng[@]}"
build_benchmark openmp "$SOURCE"/tests/bench/{openmp,turns}.c
OMP_PROC_BIND=true beside_lttng ./openmp
