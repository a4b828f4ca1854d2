#!/bin/bash
# Under a budget, and in a summary, what is promised to be exact is, and the rest says what it is.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc clang jq python3
need_built json ompt
export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 # other tests may have the processors

# rows NAME-PREFIX FILTER: of the table of regions
rows() {
    tare report --flat --json trace 2>notices | jq -c "[.regions[] | select(.name | startswith(\"$1\"))] | $2"
}

# expect_estimate NAME-PREFIX CALLS
expect_estimate() {
    expect "$1 in $case" true "$(rows "$1" "(map(.calls) | add) as \$calls |
        any(.estimated == 1) and \$calls > 0.99 * $2 and \$calls < 1.01 * $2")"
}

expect_exact() {
    expect "$1 in $case" "[$2,0]" "$(rows "$1" '[(map(.calls) | add), (map(.estimated) | add)]')"
}

# A team's times add up, unless a stall of the machine has made the samples miss most of them.
expect_team() {
    expect "team of $case" "$1" "$(tare report --openmp --json trace 2>notices | jq -c '.openmp[] | [.calls, .threads, .estimated,
        .work_ns == null or (.work_ns + .barrier_wait_ns + .other_wait_ns) / .elapsed_ns < 2.2]')"
}

# record CASE COUNT
record() {
    case="$1 of $compiler with $mode"
    tare record -f -o trace "$mode" --budget 0.01% -- "./$compiler" "$@" 2>err
    expect "messages of $case" '' "$(cat err)"
}

for compiler in gcc clang; do
    build $compiler $compiler -fopenmp "$SOURCE/tests/openmp/sampled.c"
    for mode in --no-mpi --summary; do
        record teams 20000
        expect_exact omp:parallel 20000
        expect_exact part 40000
        expect_estimate omp:implicit_task 40000
        expect_estimate omp:critical 40000
        expect_match notices 'are estimates'
        expect "own time of a parallel region in $case" '[null]' "$(rows omp:parallel 'map(.self_ns)')"
        expect "idling in $case" 0 "$(rows omp:idle length)"
        if [ $mode != --summary ]; then
            expect_team "[20000,2,1,true]"
            tare export --strict trace >exported 2>notices
            rm -rf compensated
            tare compensate trace -o compensated >out 2>notices
            expect "compensated $case" 40000 "$(column 'omp:implicit_task .*' calls compensated)"
        fi

        record nested 20000
        expect_exact omp:parallel 40000
        expect_estimate omp:implicit_task 40000

        record barriers 40000
        expect_exact phase 80000
        expect_exact omp:implicit_task 2
        expect_estimate omp:barrier 80002
        [ $mode = --summary ] || expect_team '[1,2,1,true]'

        record unlike 40000
        expect_estimate omp:barrier 80604

        record paused 20000
        expect_exact omp:critical 100

        record masters 5000
        expect_exact omp:parallel 10000
        expect_exact part 20000

        record tasks 100000
        expect "tasks of $case" '["omp:execute"]' "$(tare report --flat --json trace 2>notices |
            jq -c '[(.switched_off + .regions + .spans)[].name | scan("^omp:(?:execute|task) ") | rtrimstr(" ")]')"
        expect_match notices 'switched off'
    done
    expect "waits beside switched-off tasks" '[1,null]' "$(mode=--no-mpi record tasks 100000
        tare report --openmp --json trace 2>notices | jq -c '.openmp[] | [.calls, .barrier_wait_ns]')"

    mode=--summary record changing 4000
    expect_exact part 12000
    [ "$(tare report --json trace 2>notices | jq '.run[0].threads')" -lt 100 ] || fail 'a summary grows with its threads'

    # A short run is recorded whole.
    mode=--no-mpi record teams 50
    expect_exact omp:implicit_task 100
    expect 'notices on a short run' '' "$(cat notices)"
done

for bad in 0 101% five 5,5 -1; do
    expect_status 64 tare record --budget "$bad" -- true
    expect_match err 'is not a percentage'
done
