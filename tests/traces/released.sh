#!/bin/bash
# A trace of each released format version opens whole. Never replace these files: add new ones.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq python3
need_built json zstd

for version in "$SOURCE"/tests/fixtures/traces/*/; do
    # Summaries have no events, and a sampled trace too many to keep.
    if [ -e "$version/events.json" ]; then
        tare export --verbose "$version" 2>err |
            jq -c '.traceEvents[] | select(.name != "version" and .cat != "message")' >events
        diff "$version/events.json" events
        expect notices '' "$(grep -v 'tracing was thinned' err)"
        tare compensate "$version" -o "$(basename "$version")" >out
    fi
    views=(--flat --tree --threads --openmp --ranks --traffic)
    [ "$(basename "$version")" != 1 ] || views=(--openmp --ranks)
    [[ $version != *-counters/ ]] || views=(--threads --counters)
    tare report "${views[@]}" --csv "$version" >tables
    # Results that were wrong when they were released are listed beside them.
    sed -f <(cat "$version"/corrected.sed 2>/dev/null) "$version/report.csv" >stored
    # A table may have gained columns at its end.
    python3 - stored tables <<'END'
import csv, math, re, sys
stored, now = (list(csv.reader(open(path))) for path in sys.argv[1:])
assert len(stored) == len(now), (stored, now)
for old, new in zip(stored, now):
    assert len(old) <= len(new), (old, new)
    for a, b in zip(old, new):
        assert a == b or re.fullmatch(r"\d+\.\d{9,}", a) and math.isclose(float(a), float(b), rel_tol=1e-7), (old, new)
END
done
