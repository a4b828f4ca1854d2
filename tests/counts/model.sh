#!/bin/bash
# Nesting, recursion, skipped ends and a file that fails, against a model; then threads and forks.
# MODEL_SEEDS picks other seeds.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
use_count_file
read -ra seeds <<<"${MODEL_SEEDS:-1 2 3 5}"
python3 "$SOURCE/tests/counts/model.py" "${seeds[@]}"

record() { expect_status "$1" tare record -fo trace --region-events counter:count,page-faults "${@:2}"; }
by_thread() {
    tare report --threads --json trace 2>report.err | jq -r --arg counter "$1" \
        '[.thread_counters[] | select(.counter | endswith($counter)) | "\(.name):\(.value)"] | sort | join(" ")'
}

for form in --force --summary; do
    record 0 $form -- ./steps '(' b +both b f100 b -both ')' '(' b +both b f300 '=7' b -both ')' w
    expect 'each thread its own' 'both:100 both:300' "$(by_thread faults)"
    expect 'their sum' both:400:1:thread "$(counts faults '.value, .exact, .scope')"
    expect "the node's, which both have seen" 'both:7 both:7' "$(by_thread count)"
    expect 'is not doubled' both:7:node "$(counts count '.value, .scope')"

    # Each sees 11 or 110 of the 111, and of that 1 and 100 outside its inner region.
    record 0 $form -- ./steps '(' +both '=1' +inner b b -inner -both b ')' \
        '(' b +both +inner '=11' -inner b b '=111' -both ')' w
    if [ $form = --summary ]; then
        wanted='both:110:100:0:overlapping inner:10:10:0:overlapping'
    else
        wanted='both:111:101:1: inner:10:10:1:'
    fi
    expect 'threads that overlap in part' "$wanted" "$(counts count '.value, .self_value, .exact, .status')"

    if [ $form != --summary ]; then
        tare compensate trace -o moved >out
        expect 'after compensation' 'both:110:overlapping inner:10:overlapping' "$(counts count '.value, .status' moved)"
    fi

    record 0 $form -- ./steps '(' +turn '=3' -turn ')' w '(' +turn '=10' -turn ')' w
    expect 'threads in turn' turn:10:1 "$(counts count '.value, .exact')"

    record 0 $form -- ./steps +parent '=1' '[' +warm f1 -warm +child '=11' f50 -child -parent ']' '=111' -parent
    expect 'a fork' 'child:10:1 parent:111:1 warm:0:1' "$(counts count '.value, .exact')"
    [[ $(counts faults .value) =~ child:50\ parent:[0-9]{1,2}\  ]] || fail "a fork's faults: $(counts faults .value)"

    record 137 $form -- ./steps +outer +done '=5' -done '=6' k
    expect 'a kill' 'done:5:1: outer:null:0:partial' "$(counts count '.value, .exact, .status')"

    record 0 $form -- ./steps +open '=5' '(' +left '=9' ')' w
    expect 'regions that are left open' 'left:4 open:9' "$(counts count .value)"
done

threads=()
for ((i = 1; i <= 40; i++)); do threads+=('(' +short f2 -short ')' w); done
TARE_REPORT=many record 0 --summary -- ./steps "${threads[@]}"
expect 'threads that share their rows' short:80:40 "$(counts faults '.value, .calls')"
expect_match many '^ +80 +80 +80 +short$'
record 0 --summary -- ./steps "${threads[@]}"
expect 'and their tallies' short:80:40 "$(counts faults '.value, .calls')"
