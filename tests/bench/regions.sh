#!/bin/bash
# What a pair of probes costs.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

build_benchmark regions "$SOURCE/tests/bench/regions.c"
PAPI_EVENTS=perf::TASK-CLOCK ./regions
