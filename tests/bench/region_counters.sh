#!/bin/bash
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"

build_benchmark region_counters "$SOURCE/tests/bench/region_counters.c"
lo=sysfs:::net:lo status=0
for events in $lo:rx_bytes $lo:rx_bytes,$lo:tx_bytes,$lo:rx_packets,$lo:tx_packets \
    perf::PAGE-FAULTS perf::PAGE-FAULTS,timing:::clock:thread_cpu_ns,$lo:rx_bytes,$lo:tx_bytes; do
    export TARE_REGION_EVENTS=$events PAPI_EVENTS=$events
    TARE_REPORT=report ./region_counters TARE_REPORT || status=1
    TARE_TRACE=summary TARE_SUMMARY=1 ./region_counters 'a summary' || status=1
    TARE_TRACE=trace ./region_counters 'a trace' || status=1
    expect 'counters that were read' "$(tr , '\n' <<<"$events" | wc -l)" \
        "$(tare report --counters --csv trace | grep -c ',pair,')"
    rm -r report summary trace
done
exit $status
