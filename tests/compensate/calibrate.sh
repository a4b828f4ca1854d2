#!/bin/bash
# tare calibrate with a command.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq python3
need_built json

build "$CC" workers "$SOURCE/tests/compensate/workers.c"

# Each run gets the whole input and no terminal output, half of them are traced, and nothing stays.
echo line >input
# shellcheck disable=SC2016
tare calibrate --json --precision 100 --kinds user,pthreads -- sh -c \
    'read -r word; echo "$word ${TARE_TRACE:+traced }$TARE_KINDS" | tee -a runs; ./workers 1000' <input >results
pairs=$(jq '.calibration[0].pairs' results)
expect 'runs' "$pairs line pthreads
$pairs line traced user,pthreads" "$(sort runs | uniq -c | sed 's/^ *//')"
expect 'turns' 'traced bare bare traced ' "$(head -n 4 runs | sed 's/.*traced.*/traced/; s/^line.*/bare/' | tr '\n' ' ')"
expect 'files' 'input results runs workers' "$(echo *)"

# The medians and their intervals follow from the pairs.
python3 - <<'END'
import json, math, statistics
results = json.load(open("results"))
row, pairs = results["calibration"][0], results["pairs"]
assert row["steady"] == 1 and len(pairs) == row["pairs"] >= 12, row
outside = max(k for k in range(len(pairs)) if sum(math.comb(len(pairs), i) for i in range(k + 1)) <= 0.025 * 2 ** len(pairs))
for name, key in ("overhead", "traced_ns"), ("error", "compensated_ns"):
    values = sorted(100 * (pair[key] / pair["bare_ns"] - 1) for pair in pairs)
    for end, wanted in ("percent", statistics.median(values)), ("low", values[outside]), ("high", values[-1 - outside]):
        assert abs(row[f"{name}_{end}"] - wanted) < 0.001, (name, end, row, wanted)
    assert math.isclose(row[key], row["bare_ns"] * (1 + row[f"{name}_percent"] / 100), rel_tol=1e-6), row
assert row["held"] == sum(pair["low_ns"] <= pair["bare_ns"] <= pair["high_ns"] for pair in pairs), row
assert all(pair["low_ns"] < pair["compensated_ns"] < min(pair["traced_ns"], pair["high_ns"]) for pair in pairs), pairs
END

tare calibrate --time-limit 1us -o kept -- ./workers 10 >out
expect_match out '^These are the medians of 1 pair of runs, and are not steady'
expect 'calls in the kept trace' 10 "$(column piece calls kept)"
expect_status 1 tare calibrate -o kept -- ./workers 10
expect_match err 'force'
tare calibrate --time-limit 1us --summary --json -- ./workers 10 >out
expect 'a summary' '[true,null,null,null]' \
    "$(jq -c '.calibration[0] | [.traced_ns > 0, .error_percent, .overhead_low, .held]' out)"

tare calibrate --time-limit 1us true >out
expect_match out 'nothing to compensate'

expect_status 1 tare calibrate -- sh -c 'echo the cause >&2; exit 3'
expect 'a failure' 'the cause
tare: the traced run has failed with status 3; run the command alone to see all its output' "$(sed -n '1p; $p' err)"
expect_status 1 tare calibrate -- ./missing
expect_match err 'cannot run ./missing'
# shellcheck disable=SC2016
expect_status 1 tare calibrate -- sh -c 'if [ -z "$TARE_TRACE" ]; then until [ -e ended ]; do sleep 0.1; done
    else (./workers 10; sleep 1; ./workers 10; touch ended) & fi'
expect_match err 'outlived the command'
expect_status 1 tare calibrate --budget 5 false
expect_match err 'the traced run has failed'
expect_status 64 tare calibrate --precision fine -- true
expect_status 64 tare calibrate --budget much -- true
PMI_RANK=1 expect_status 64 tare calibrate -- true

# A signal ends it with what it has.
rm runs
tare calibrate --precision 0.001 -- sh -c 'echo >>runs' >out &
eventually awk 'END { exit NR < 5 }' runs
kill -USR1 $!
wait $!
expect_match out '^traced'
expect 'folders left' '' "$(compgen -G 'tare-*' || true)"
