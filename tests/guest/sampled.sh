#!/bin/bash
# What a slow driver does to each read mode. An emulator runs it, so only the ratios mean anything.
# shellcheck source=tests/guest/guest.sh disable=SC2317
. "${SOURCE:?run this through make}/tests/guest/guest.sh"
build_benchmark counters "$SOURCE/tests/bench/counters.c"

slow_driver() {
    load_fake opt=1
    ./counters slow-driver
}

in_guest slow_driver
