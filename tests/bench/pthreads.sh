#!/bin/bash
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

build "$CC" locking "$SOURCE"/tests/{bench/pthreads,support/bench}.c -lm
tare record -o trace -- ./locking
