#!/bin/bash
# Failed tests and probes take few bytes, keep their number, and count as waiting.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need python3

# try CASE NAME-REGEX CALLS-FOR-EACH-POLL OPTION...: leaves the trace as it was written.
try() {
    rm -rf trace
    polls=$(launch "$family" 2 env TARE_TRACE=trace LD_PRELOAD="$PREFIX/lib/libtare-mpi.so.1" "${@:4}" "./$family" "$1")
    expect "calls in $1 on $family" $(($3 * polls)) "$(column "$2" calls trace)"
    [ "$(cat trace/*.tare | wc -c)" -le 1000000 ] || fail "$polls polls take $(du -sb trace)"
}

# The late sender, as a fraction of the time that rank 0 spent in the calls that poll.
waited() {
    tare report --flat --ranks --json trace | jq "(.ranks[0].late_sender_ns /
        ([.regions[] | select(.name | test(\"Test|Iprobe\")).total_ns] | add)) as \$fraction | $1"
}

for family in openmpi mpich; do
    compile $family $family "$SOURCE/tests/mpi/polls.c"
    # shellcheck disable=SC2016 # jq's variable
    for case in 'test MPI_Test 1' 'probe MPI_Iprobe 1' 'many MPI_(Test|Iprobe) 10' 'both MPI_(Test|Iprobe) 2'; do
        read -ra words <<<"$case"
        try "${words[@]}"
        expect_traffic trace 1,0,1,4
        expect "waiting in $case" true "$(waited '$fraction > 0.8 and $fraction <= 1')"
    done
    expect 'percentiles of merged calls' null "$(tare report --json trace | jq '.regions[] | select(.name == "MPI_Test").p50_ns')"
    expect 'calls in an export' "$polls" "$(tare export trace | jq '[.traceEvents[] | select(.name == "MPI_Test") | .args.calls // 1] | add')"
    rm -rf compensated
    tare compensate trace -o compensated >out
    expect 'calls after compensation' "$polls" "$(column MPI_Test calls compensated)"

    try overlap MPI_Test 1
    # shellcheck disable=SC2016 # jq's variable
    expect 'work between tests is no waiting' true "$(waited '$fraction <= 1')"
    try test MPI_Test 1 TARE_REPORT=totals
    try test MPI_Test 1 TARE_THIN=other TARE_EVERY=2

    try test MPI_Test 1 TARE_SUMMARY=1
    expect "summary on $family" '[1,0,1,4,null,null,2]' "$(tare report --json trace | jq -c '[(.traffic[] |
        .sender, .receiver, .messages, .bytes, .unmatched), .ranks[0].late_sender_ns, (.ranks | length)]')"

    launch $family 1 tare record -f -o callback -- ./$family callback
    expect 'a region inside a test' '[["MPI_Test",3,0],["query",3,1]]' "$(tare report --tree --json callback |
        jq -c '[.tree[] | select(.name == "MPI_Test" or .name == "query") | [.name, .calls, .depth]]')"
    # The names of the callers are stored at the end, where packing would hide them.
    launch $family 2 tare record -f -o callers -- ./$family probe >out
    tare export --format otf2 -o $family.otf2 callers
    expect_match <(otf2-print -G $family.otf2/*.otf2) '^SOURCE_CODE_LOCATION .*"polls.c".*Line Number: [1-9]'
done
