#!/bin/bash
# What a region that reads counters costs, beside PAPI's high-level API.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

# PAPI is loaded and not linked, since tare also keeps totals for a program that links it.
build_benchmark region_counters "$SOURCE/tests/bench/region_counters.c" -Wl,--as-needed
papi=$(pkg-config --variable=libdir papi)/libpapi.so
lo=sysfs:::net:lo status=0
for events in $lo:rx_bytes $lo:rx_bytes,$lo:tx_bytes,$lo:rx_packets,$lo:tx_packets \
    perf::PAGE-FAULTS perf::PAGE-FAULTS,timing:::clock:thread_cpu_ns,$lo:rx_bytes,$lo:tx_bytes; do
    export TARE_REGION_EVENTS=$events PAPI_EVENTS=$events
    TARE_REPORT=report ./region_counters "$papi" TARE_REPORT || status=1
    TARE_TRACE=summary TARE_SUMMARY=1 ./region_counters "$papi" 'a summary' || status=1
    TARE_TRACE=trace ./region_counters "$papi" 'a trace' || status=1
    expect 'counters that were read' "$(tr , '\n' <<<"$events" | wc -l)" \
        "$(tare report --counters --csv trace | grep -c ',pair,')"
    rm -r report summary trace
done
exit $status
