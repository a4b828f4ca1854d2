#!/bin/bash
# Each case of cases.c gives its result and its events, on libgomp and on libomp.
# shellcheck source=tests/model/support.sh
. "${SOURCE:?run this through make}/tests/model/support.sh"
need clang gcc
program=$SOURCE/tests/openmp/cases.c
export OMP_NUM_THREADS=2

# record CASE OUTPUT
record() {
    expect_status 0 tare record -fo trace -- "./$compiler" "$1"
    expect "$compiler $1" "${2-}" "$(cat out err)"
    expect "$compiler $1, cut short" 0 "$(column '.*' unfinished --strict trace)"
    expect "$compiler $1, notices" '' "$(cat report.err)"
}

count() { column "$1( .*)?" calls trace; }
line_of() { grep -n "/\* $1 \*/" "$program" | cut -d: -f1; }

# at_least MILLISECONDS NAME COLUMN VIEW...: a sleep is never shorter than it was asked to be.
at_least() {
    [ "$(column "$2" "$3" "${@:4}" trace)" -ge $(($1 * 1000000)) ] ||
        fail "$compiler: $3 of $2 is under $1 ms: $(tare report --flat --openmp trace)"
}

for compiler in gcc clang; do
    $compiler -g -O1 -fopenmp -o $compiler "$program"
    record falling_loop 5050
    expect loops 2 "$(count omp:loop)"
    record task_data 5765
    expect tasks 15 "$(count omp:task)"
    record nested
    at_least 100 "omp:parallel .* cases.c:$(line_of outer)" work_ns --openmp
    record league
    at_least 100 'omp:teams .*' work_ns --openmp
    expect "a league's parallel regions" 0 "$(count omp:parallel)"
    record dependence
    at_least 100 'omp:parallel .*' other_wait_ns --openmp
    record full_queue
    [ $compiler = clang ] || at_least 100 'omp:parallel .*' other_wait_ns --openmp
    record teams_of_one
    at_least 100 'omp:parallel .*' barrier_wait_ns --openmp
    record doacross
    at_least 50 'omp:parallel .*' other_wait_ns --openmp
    record detached
    at_least 100 'omp:task .*' total_ns
    record taskloop
    [ "$(count omp:task)" -ge 100 ] || fail 'parts of the taskloop are missing'
    expect "parts at their place" "$(count omp:task)" "$(count "omp:task .* cases.c:$(line_of parts)")"
    expect "the taskloop's place" 1 "$(count "omp:taskloop .* cases.c:$(line_of parts)")"
    record untied
    expect 'untied tasks, idle times' '100000 51' "$(count omp:task) $(count omp:idle)"
    OMP_CANCELLATION=true record cancelled
    expect 'cancelled members' 20 "$(count omp:implicit_task)"
    expect_compensated trace
    record shrinking
    expect 'members of shrinking teams' 10 "$(count omp:implicit_task)"
done

tare record -fo trace --kinds omp-parallel -- ./gcc nested
expect 'a region whose waits are not recorded' ',,,,,,0' \
    "$(tare report --openmp --csv trace | sed -n 2p | cut -d, -f5-)"

compiler=gcc
record barrier_in_target
expect 'barriers of the team around a target region' 2 "$(count omp:barrier)"
