#!/bin/bash
# What a traced pair costs beside uftrace and LTTng-UST, and how fast a trace is read.
# shellcheck source=tests/bench/lttng.sh
. "${SOURCE:?run this through make}/tests/bench/lttng.sh"
need uftrace

build_benchmark with-tare "$SOURCE/tests/bench/pairs.c"
build_benchmark with-uftrace "$SOURCE/tests/bench/pairs.c" -DUFTRACE -pg
build_benchmark with-lttng "$SOURCE/tests/bench/pairs.c" "${with_lttng[@]}"
build_benchmark traces "$SOURCE/tests/bench/traces.c"
beside_lttng ./traces
