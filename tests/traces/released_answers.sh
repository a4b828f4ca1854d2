#!/bin/bash
# The released traces of tests/fixtures/programs show what those programs have done.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built json zstd
traces=$SOURCE/tests/fixtures/traces

# load TRACE: its tables, for `holds`.
load() {
    trace=$1
    tare report --json "$traces/$1" >overview.json 2>err
    tare report --flat --counters --code --sites --traffic --json "$traces/$1" 2>err | jq -s add overview.json - >tables.json
}

# holds CONDITION...: each is a filter of jq. A name stands for its regions and spans at all places.
holds() {
    local conditions
    conditions=$(printf '(%s),' "$@")
    jq -c 'def sum($name; figure): [.regions[], .spans[] | select(.name | . == $name or startswith($name + " ")) | figure] | add;
        def calls(name): sum(name; .calls);
        def ms(name): sum(name; .total_ns) / 1e6;
        '"[${conditions%,}]" tables.json >results
    [ "$(jq -c unique results)" = '[true]' ] || fail "in $trace, these are $(cat results): $*"
}

load 2-threads
holds 'calls("leaf") == 5000' 'calls("job") == 1' 'ms("job") >= 400' 'calls("unseen") == null' 'ms("sleep") | floor == 3000' \
    '[.regions[] | select(.unfinished == 1).name] | sort == ["left open", "skipped end"]'
holds '[calls("pthread:" + ("mutex", "rwlock", "condition", "barrier", "join"))] == [1, 1, 3, 2, 1]' \
    '[ms("pthread:" + ("mutex", "rwlock", "condition", "join")) / 100 | round] == [1, 1, 2, 1]'
holds '[.counters[] | [.total, .status]][:2] == [[290, "reset"], [4 * 290, "reset"]]' '.counters[2].mean == 45000' \
    '.counters[3].total / 1e8 | round == 2' '.code[0] | [.function, .region, (.self_ns / 1e8 | round)] == ["spin", "skipped end", 2]'
expect 'the mark and the value' '["mark",null] ["value",2.5]' "$(tare export --name mark,value "$traces/2-threads" 2>err |
    jq -c '.traceEvents[] | select(.ph != "M") | [.name, .args.value]' | paste -sd' ')"

# The reader ends the call in which the file was full.
load 2-capped
holds '.run[0].dropped > 0' '.run[0].events - sum("leaf"; .unfinished) + .run[0].dropped == 2 * 5000'

load 2-switched-off
holds '.switched_off | map([.name, .timed_calls > 0, .timed_calls < 3000000]) == [["leaf", true, true]]'

for runtime in libgomp libomp; do
    load 2-$runtime
    holds 'calls("omp:parallel") == 601' 'calls("omp:parallel main teams.c:15") == 600' 'calls("omp:implicit_task") == 2 * 601' \
        'calls("omp:barrier") == 2 * (601 + 3)' '[calls("omp:" + ("loop", "lock", "single", "task", "taskwait"))] == [2, 2, 1, 5, 1]' \
        'ms("omp:lock") | floor == 50' 'ms("omp:execute") | floor == 5'
done

load 2-addresses
holds '[calls("omp:" + ("parallel", "implicit_task", "loop", "single", "barrier"))] == [1, 2, 2, 1, null]' \
    'any(.regions[].name; startswith("omp:parallel teams-clang+0x"))'

for job in 2-openmpi 2-mpich 2-compensated; do
    load $job
    holds '[calls("MPI_" + ("Send", "Ssend", "Bsend", "Rsend", "Isend", "Recv", "Irecv"))] == [3, 1, 1, 1, 2, 7, 2]' \
        '[calls("MPI_" + ("Test", "Wait", "Barrier", "Ibarrier", "Cancel"))] == [100, 5, 2 * 1001, 2, 1]' \
        '.traffic | map([.sender, .receiver, .messages, .bytes, .unmatched]) == [[0, 1, 8, 8 * 4, 0]]' \
        '.sites[] | select(.name == "MPI_Probe") | [.function, .line, (.wait_ns / 1e8 | round)] == ["receive_all", 37, 1]'
done
