#!/bin/bash
# Each export, read back by a program that we did not write.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need python3 jq npm pj_dump otf2-print otf2-marker babeltrace2
need_built json otf2
build "$CC" workload "$SOURCE/tests/traces/workload.c"
tare record --no-sample -o trace -e net:lo:rx_bytes -- ./workload mixed $'"\\\n\x01\xff'

totals() {
    tare report --json trace | jq -r "$1"' | "\(.name | if test("^[a-z]+$") then . else "odd" end) \(.calls) \(.total_ns)"' | sort
}
read_back() { python3 "$SOURCE/tests/traces/readers.py" "$1"; }
wanted=$(totals '.regions[], .spans[]')
expect 'calls, with a join' 154 "$(column '.*' calls trace)"
expect 'a formula' 1 "$(column "'=1\+1" calls trace)"

expect json "$wanted" "$(tare export --format chrome trace | read_back chrome)"
expect 'json, verbose' "$wanted" "$(tare export --verbose trace | read_back chrome)"
tare export -o trace.json trace
expect 'marks, values and thread names' '[10,10,true]' "$(jq -c '.traceEvents | [(map(select(.ph == "I")),
    map(select(.ph == "C" and .name == "depth")) | length), any(.args.name // "" | startswith("help\"er"))]' trace.json)"

engine=$BUILD/trace-engine
[ -d "$engine/node_modules/@paulirish" ] ||
    npm install --silent --ignore-scripts --prefix "$engine" @paulirish/trace_engine@0.0.71 ||
    skip 'the DevTools trace engine cannot be fetched'
cp "$SOURCE/tests/traces/devtools.mjs" "$engine"
expect DevTools "$(totals '.regions[]')" "$(node "$engine/devtools.mjs" trace.json)"

tare export --format paje -o trace.paje trace
expect pj_dump "$wanted" "$(pj_dump -l 9 trace.paje | read_back pj_dump)"
tare export --format otf2 -o otf2 trace
otf2-print --silent -Werror otf2/traces.otf2 >out
expect otf2-print "$wanted" "$(otf2-print otf2/traces.otf2 | read_back otf2-print)"
expect_status 1 tare export --format otf2 -o otf2 trace
tare export --format ctf -o ctf trace
expect babeltrace2 "$wanted" "$(babeltrace2 --clock-cycles ctf | read_back babeltrace2)"
tare export --format folded -o folded trace
expect folded "$(column '.*' self_ns trace)" "$(awk '{ sum += $NF } END { print sum }' folded)"
expect_match folded '^step;pair [0-9]+$'

# kept FILTER...: the regions and spans that are left.
kept() { tare export "$@" trace | jq '[.traceEvents[] | select(.ph == "X" or .ph == "b")] | length'; }
expect names 20 "$(kept --name 'st*,job')"
expect threads 10 "$(kept --thread 'help*')"
expect durations 10 "$(kept --name step --min-duration 300us)"
expect 'long durations' 0 "$(kept --min-duration 1h)"
moment=$(jq '[.traceEvents[] | select(.name == "step")][2] | .ts + .dur - 1 | floor' trace.json)
expect 'a window' 4 "$(kept --from "${moment}us" --to "${moment}us")"
expect_status 1 tare export --rank 5 trace
expect_status 1 tare export -o /dev/full trace

cat >many_spans.c <<'END'
#include <tare.h>
int main(void) {
    for (int i = 0; i < 1003; i++)
        TARE_SPAN_BEGIN("request", i);
    for (int i = 0; i < 1003; i++)
        TARE_SPAN_END("request", i);
}
END
build "$CC" many_spans many_spans.c
tare record -o overlapping -- ./many_spans
tare export --format otf2 -o overlapping.otf2 overlapping 2>err
expect_match err 'past 1000 at a time are markers.*: 3$'
expect 'spans on locations, and as markers' '1000 3' "$(otf2-print -G overlapping.otf2/traces.otf2 |
    grep -c '^LOCATION .*"spans"') $(otf2-marker overlapping.otf2/traces.otf2 | grep -c '^MARKER ')"
