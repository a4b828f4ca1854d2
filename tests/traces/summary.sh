#!/bin/bash
# A summary does not grow, outlives a kill, and can be watched. A budget drops short functions.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq python3
need_built json
build "$CC" totals "$SOURCE/tests/traces/totals.c"
build "$CC" instrumented -finstrument-functions "$SOURCE/tests/traces/totals.c"

bytes() { cat "$1"/*.tare | wc -c; }
regions() { tare report --flat --json "$1" 2>notices | jq -c "$2"; }

tare record --summary -e net:lo:rx_bytes -I 1ms -o short -- ./totals 20000
tare record --summary -e net:lo:rx_bytes -I 1ms -o long -- ./totals 200000
expect 'bytes of ten times the steps' "$(bytes short)" "$(bytes long)"
expect calls '[["run",1],["step",200000],["inner",200000]]' "$(regions long '[.regions[] | [.name, .calls]]')"
expect 'own times add up' true "$(regions long '(.regions | map(.self_ns) | add) - .regions[0].total_ns | fabs < 4')"
expect 'what was not measured' '[true,null,null]' "$(regions long '.regions[1] | [.min_ns <= .max_ns and .min_ns > 0, .p50_ns, .corrected_ns]')"
for command in 'export long' 'compensate long -o compensated'; do
    # shellcheck disable=SC2086 # several words
    expect_status 1 tare $command
    expect_match err 'a summary has totals and no events'
done
expect_status 64 tare record --summary --every 2 -- true

for options in --summary '--max-calls 0'; do
    rm -rf killed pid
    # shellcheck disable=SC2086 # several words
    tare record $options -o killed -- ./totals 777 stay >pid &
    eventually test -s pid
    tare top -n 2 -I 100ms killed >screen
    expect_match screen ' 777 +step$'
    expect_match <(tail -n 4 screen) '^ +(9[0-9]|10[0-9])\.[0-9]% +0 +1 +stay$'
    kill -KILL "$(cat pid)"
    wait $! || true
    expect "after a kill with $options" '[["inner",777,0],["run",1,1],["stay",1,1],["step",777,0]]' \
        "$(regions killed '[.regions[] | [.name, .calls, .unfinished]] | sort')"
done

# Without mappings it is stored now and then, long before its end.
tare record --summary --no-mmap -o unmapped -- ./totals 2000000000 &
has_steps() { [ "$(column step calls unmapped)" -gt 0 ]; }
eventually has_steps
kill $!
wait $! || true

for options in --summary '--budget 5%'; do
    # shellcheck disable=SC2086 # several words
    tare record -f $options -o functions -- ./instrumented 2000 2>err
    expect "advice with $options" '' "$(cat err)"
    expect "functions with $options" '[["tiny"],1,2000,0]' "$(regions functions '[[.switched_off[].name | select(. == "tiny")],
        (.regions[] | select(.name == "main").calls), (.regions[] | select(.name == "inner").calls),
        ([.regions[] | select(.name == "tiny" or .unfinished > 0)] | length)]')"
    expect_match notices 'switched off'
done
