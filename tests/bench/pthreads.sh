#!/bin/bash
# What wrapping adds to a free lock, to a wait and to a thread.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

build "$CC" locking "$SOURCE"/tests/{bench/pthreads,support/bench}.c -lm
tare record -o trace -- ./locking
[ "$(column 'pthread:mutex.*' calls trace)" -gt 0 ] || fail 'the waits were not traced'
