#!/bin/bash
# A trace of each released format version opens whole. Never replace these files: add new ones.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built json

for version in "$SOURCE"/tests/fixtures/traces/*/; do
    tare export --verbose "$version" 2>err | jq -c '.traceEvents[] | select(.name != "version")' >events
    diff "$version/events.json" events
    expect notices '' "$(cat err)"
    tare report --openmp --ranks --csv "$version" | diff "$version/report.csv" -
    tare compensate "$version" -o "$(basename "$version")" >out
done
