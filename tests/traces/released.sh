#!/bin/bash
# A trace of each released format version opens whole. Never replace these files: add new ones.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq python3
need_built json zstd

for version in "$SOURCE"/tests/fixtures/traces/*/; do
    # Summaries have no events, and a sampled trace too many to keep.
    if [ -e "$version/events.json" ]; then
        tare export --verbose "$version" 2>err | jq -c '.traceEvents[] | select(.name != "version")' >events
        diff "$version/events.json" events
        expect notices '' "$(grep -v 'tracing was thinned' err)"
        tare compensate "$version" -o "$(basename "$version")" >out
    fi
    views=(--flat --tree --threads --openmp --ranks --traffic)
    [ "$(basename "$version")" != 1 ] || views=(--openmp --ranks)
    tare report "${views[@]}" --csv "$version" >tables
    # A table may have gained columns at its end.
    python3 - "$version/report.csv" tables <<'END'
import csv, sys
stored, now = (list(csv.reader(open(path))) for path in sys.argv[1:])
assert len(stored) == len(now), (stored, now)
for old, new in zip(stored, now):
    assert old == new[:len(old)], (old, new)
END
done
