#!/bin/bash
# A trace of each released format version opens whole. Never replace these files: add new ones.
# tests/fixtures/programs has the programs of those that have a file `views`.
# shellcheck source=tests/model/support.sh
. "${SOURCE:?run this through make}/tests/model/support.sh"
need jq
need_built zstd
traces=$SOURCE/tests/fixtures/traces

# Between them, they hold all that tare-trace(5) lists, except the flag for Intel's processors.
model census "$traces"/*/*.{tare,code} | sort >forms
printf '%s\n' 'record '{{1..39},follow,leave,'short arrival',{fork,start,idle,join}' step'} repeat 'log of teams' \
    'dropped events' 'tally '{0..3} 'cost of adapter '{0..4} 'name of kind '{0..8} 'name with flag '{1,2,4,8,16,32} \
    'file with flag '{1,2,4,8,16,32,64,128,512} 'feature '{1,2} \
    'property '{program,command,clock,before,functions,placement,counter,period,source,job} | sort >wanted
expect 'what no trace holds' '' "$(comm -23 wanted forms)"

for trace in "$traces"/*; do
    name=$(basename "$trace")
    views=(--flat --tree --threads --openmp --ranks --traffic)
    [ "$name" != 1 ] || views=(--openmp --ranks)
    [ "$name" != 2-counters ] || views=(--threads --counters)
    [ ! -e "$trace/views" ] || read -ra views <"$trace/views"
    tare report "${views[@]}" --csv "$trace" >tables 2>err
    # Results that were wrong when they were released are listed beside them.
    sed -f <(cat "$trace"/corrected.sed 2>/dev/null) "$trace/report.csv" >stored
    python3 "$SOURCE/tests/release/tables.py" stored tables || fail "the report of $name has changed"

    # These two are summaries, which have no events.
    [[ $name != 2-summary && $name != 2-estimates ]] || continue
    tare export --verbose "$trace" >exported.json 2>err
    events=$(model exported "$trace" exported.json) || fail "the export of $name is wrong"
    ((events)) || fail "$name has no events"
    if [ -e "$trace/events.json" ]; then
        jq -c '.traceEvents[] | select(.name != "version" and .cat != "message")' exported.json | diff "$trace/events.json" -
        expect notices '' "$(grep -v 'tracing was thinned' err)"
    fi

    # The first is compensated already, and the second has two programs that ran one after the other.
    [[ $name != 2-compensated && $name != 2-budget ]] || continue
    expect_compensated "$trace"
    expect "messages of $name whose order was checked" "$(column '' messages --traffic "$trace")" "$messages"
done
