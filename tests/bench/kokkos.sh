#!/bin/bash
# What tracing adds to an empty kernel of Kokkos.
# shellcheck source=tests/kokkos/support.sh
. "${SOURCE:?run this through make}/tests/kokkos/support.sh"

build "$CC" bench.o -c "$SOURCE/tests/support/bench.c"
build "$CXX" kernels "$SOURCE/tests/bench/kokkos.cc" bench.o "${kokkos_flags[@]}"
tare record -o trace -- ./kernels
