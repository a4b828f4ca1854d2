#!/bin/bash
# On libgomp, the one-word steps give the events that the long forms do, in few bytes.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc python3
need_built json
build gcc steps -fopenmp "$SOURCE/tests/openmp/steps.c"

# Each thread's begins and ends, without their times.
sequences() {
    tare export --strict --verbose "$1" | python3 -c '
import collections, json, sys
threads = collections.defaultdict(list)
for event in json.load(sys.stdin)["traceEvents"]:
    if event["ph"] in "BE":
        threads[event["tid"]].append(event["ph"] + event.get("name", ""))
for events in sorted(threads.values()):
    print(*events, "", sep="\n")'
}

teams() { tare report --openmp --json "$1" | jq -c '[.[] | arrays | .[] | [.name, .calls, .threads]] | sort'; }

tare record -o short -- ./steps
# A program that keeps totals writes no steps.
TARE_REPORT=totals tare record -o long -- ./steps
sequences short >short.events
sequences long >long.events
cmp short.events long.events
expect threads 4 "$(grep -c '^$' short.events)"
teams long >long.teams
expect_match long.teams omp:parallel
expect teams "$(cat long.teams)" "$(teams short)"
expect 'cut short' 0 "$(column '.*' unfinished short)"

tare record -o series -- ./steps 200000
expect regions 200000 "$(column 'omp:parallel .*' calls series)"
[ "$(cat series/*.tare | wc -c)" -le $((200000 * 19)) ] || fail 'a region takes more than four words'

build gcc leaving -fopenmp "$SOURCE/tests/openmp/leaving.c"
for when in '' early; do
    tare record -o "left$when" -- timeout 60 ./leaving ${when:+"$when"}
    expect "cut short by an exit $when" 0 "$(column '.*' unfinished "left$when")"
    expect 'idle before and after each team' 12 "$(column omp:idle calls "left$when")"
done
