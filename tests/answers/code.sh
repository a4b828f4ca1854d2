#!/bin/bash
# Samples of hot code: by perf_event and by timers, in every form of a trace.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq strace
need_built json
need_perf_events

build "$CC" sampled "$SOURCE/tests/answers/sampled.c"
for name in first second; do
    printf '#include "answers/work.h"\nWORK(%s)\ndouble library_work(double ms) { return %s(ms); }\n' \
        "in_$name" "in_$name" >"$name.c"
    build "$CC" "$name.so" -shared -fPIC "$name.c"
done
record=(tare record --sample=1000)
refused=(strace -qq -o /dev/null -e trace=perf_event_open -e inject=perf_event_open:error=EACCES)

# expect_ms TRACE FUNCTION REGION MS: a hypervisor's pauses count as CPU time in samples alone.
# On a busy host the kernel's ticks miss a thread, so timers drop samples, of 1 ms each, and say so.
expect_ms() {
    local ms dropped
    ms=$(tare report --code --json "$1" 2>err | jq --arg name "$2" --argjson region "$3" \
        '[.code[] | select(.function == $name and .region == $region).self_ns] | add // 0 | . / 1e6 | round')
    dropped=$(sed -n 's/.*at least \([0-9]*\) samples* of hot code w.* dropped.*/\1/p' err)
    ((ms > 0 && ms + dropped > $4 * 3 / 4 && ms < $4 * 3 / 2)) || fail "$2 in $3 of $1: wanted $4 ms, got $ms"
}

expect_regions() {
    expect_ms "$1" usual_work null 100
    expect_ms "$1" planted_work null 200
    expect_ms "$1" planted_work '"inner"' 300
    expect_ms "$1" usual_work '"outer"' 200
}

expect_status 0 "${record[@]}" -o perf -- ./sampled
! grep -q 'no locked memory' err || skip "$(cat err)"
expect messages '' "$(cat err)"
expect_regions perf
expect 'the hottest line' "planted_work work.h $(grep -n '^WORK(planted' "$SOURCE/tests/answers/work.h" | cut -d: -f1)" \
    "$(tare report --code --json perf | jq -r '.code[0] | "\(.function) \(.file) \(.line)"')"
expect 'the sum of percentages' 100 "$(column '.*' percent --code perf)"

# Samples stand on their region, whose time stays what it was.
tare export --format folded perf >stacks
expect_match stacks '^outer;inner;planted_work [0-9]{9}$'
expect_match stacks '^usual_work [0-9]+$'
expect 'the time of outer' "$(column outer total_ns perf)" \
    "$(awk '/^outer/ { sum += $NF } END { printf "%.0f", sum }' stacks)"

# Where perf_event is not allowed, one line says so, and timers serve those who ask.
expect_status 0 "${refused[@]}" tare record -o none -- ./sampled
expect notice 'tare: hot code is not sampled: perf_event is not allowed here (see kernel.perf_event_paranoid); --sample uses timers, and --no-sample is silent' "$(cat err)"
expect_status 0 tare report --code none
expect_match err 'has no samples of hot code'
expect_status 137 "${refused[@]}" tare record -o quiet --no-sample -- ./sampled last
expect messages '' "$(cat err)"
expect_status 0 "${refused[@]}" "${record[@]}" -o timers -- ./sampled
expect messages '' "$(cat err)"
expect_regions timers

# A summary has the sums without regions.
"${record[@]}" --summary -o totals -- ./sampled
expect_ms totals planted_work null 500

"${record[@]}" -o libraries -- ./sampled libraries 2>err
expect_match err '^tare: only hot code was recorded'
expect_ms libraries in_first null 200
expect_ms libraries in_second null 200

expect_status 137 "${record[@]}" -o family -- ./sampled family
expect_ms family planted_work null 200
expect_ms family usual_work '"before"' 200
expect_ms family usual_work '"after"' 100

# What a killed recorder has read is there, and is named when the trace is read.
"${record[@]}" -o killed -- ./sampled endless &
has_samples() {
    tare report --code --csv killed | grep -q '^usual_work,.*,endless,'
}
eventually has_samples
kill -KILL $!
wait $! || true
has_samples 2>err

# Samples alone are a trace, which no later run may join, and which is not whole.
expect_status 137 timeout --foreground -s KILL 1 tare record -o alone -- sh -c 'while :; do :; done'
expect_status 1 tare record -o alone -- true
expect_match err 'holds an earlier trace'
expect_status 0 tare report alone
expect_match out '^Hot code'
expect_status 1 tare diff alone alone
expect_match err 'killed'

# A script lasts as long as it sleeps too, and may cut a binary that was sampled.
expect_status 0 "${record[@]}" -o script -- sh -c 'cp sampled gone; ./gone short; sleep 1; : >gone; ./sampled short'
expect_status 0 tare report --json script
expect_match err 'gone has changed or gone since it ran'
expect 'a second or more' true "$(jq '.run[0].elapsed_ns > 1e9' out)"

# A ring that is still full at the end has lost samples, though the kernel has not said so.
# shellcheck disable=SC2016
tare record --sample=10000 -o full -- sh -c 'kill -STOP $PPID; ./sampled libraries; ./sampled libraries; ./sampled libraries; kill -CONT $PPID' 2>err
expect_status 0 tare report full
expect_match out 'not whole: .*samples? or more'

# Timers name processes that end at once, and spare one that handles their signal.
"${refused[@]}" "${record[@]}" -o short -- sh -c 'for i in 1 2 3 4 5 6 7 8 9 10; do ./sampled short; done' 2>err
expect_ms short usual_work null 200
expect 'signals' 0 "$("${refused[@]}" "${record[@]}" -o urgent -- ./sampled urgent 2>err)"

# The names are in the trace, and --force leaves nothing of an earlier one.
tare report --code --csv perf >before.csv
mv sampled moved
tare report --code --csv perf | cmp before.csv -
tare record -f -o perf --no-sample -- ./moved libraries 2>err
expect 'files of samples and of the command' 1 "$(find perf -name '*.code' | wc -l)"

for rate in 0 -1 many 10001 '5 ms'; do
    expect_status 64 tare record --sample="$rate" -- true
    expect_match err 'is not a number of samples a second, from 1 to 10000'
done

truncate -s 100 libraries/*.code
expect_status 0 tare report --code libraries
expect_match err 'the file is truncated, so samples are missing'
