#!/bin/bash
# Which regions read counters: the program's own, functions, OpenMP on both runtimes, and MPI.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
need clang mpicc mpirun
need_built ompt mpi-openmpi
program=$SOURCE/tests/counts/kinds.c

record() { expect_status 0 tare record -fo trace --region-events faults "$@"; }

# The runtimes have a few faults of their own.
thousands() {
    tare report --json trace 2>report.err | jq -r --arg name "$1" "[.region_counters[] |
        select(.name | test(\$name)) | .$2] | add / 1000 | floor"
}
names() { tare report --json trace | jq -r '[.region_counters[].name | split(" ")[0]] | unique | join(" ")'; }

for compiler in gcc clang; do
    build $compiler $compiler -fopenmp "$program"
    record -- ./$compiler
    expect 'by default' step "$(names)"
    for form in --force --summary; do
        record $form --region-kinds omp -- ./$compiler
        expect "$compiler $form" '54 9 30 15' "$(thousands implicit_task value) $(thousands implicit_task self_value) $(
            thousands omp:loop value) $(thousands omp:execute value)"
        expect 'exact' 'omp:execute:1: omp:implicit_task:0:late omp:loop:1:' "$(counts faults '.exact, .status' |
            sed -E 's/ [a-z_]+ kinds.c:[0-9]+//g' | grep -oE 'omp:(execute|implicit_task|loop)[^ ]*' | xargs)"
    done
    record --region-kinds user --region-names omp:loop -- ./$compiler
    expect 'a glob that widens' 'omp:loop step' "$(names)"
    record --region-kinds user,omp-work --region-names '!step,!omp:single*' -- ./$compiler
    expect 'globs that narrow' omp:loop "$(names)"
done

named() {
    record --region-names "$1" -- ./steps '+time step' '-time step' +step -step '+halo exchange' '-halo exchange'
    counts faults .exact
}
expect 'a name with a space' 'time step:1' "$(named ' time step ')"
expect 'a glob with one' 'halo exchange:1 step:1' "$(named 'halo *; step')"
expect 'an exclusion' 'halo exchange:1 step:1' "$(named '!time step')"

build gcc functions -fopenmp -finstrument-functions "$program"
record --region-names make_faults -- ./functions
expect 'a function' make_faults:54000:46:1 "$(counts faults '.value, .calls, .exact')"
record --region-names nothing -- ./functions
expect_match err 'has read no counters: it ran no region of those'

build mpicc ranks -fopenmp -DWITH_MPI "$program"
mpi 2 tare record -fo trace --region-events clock:thread_cpu_ns,net:lo:rx_bytes --region-kinds mpi,user -- ./ranks
expect 'every MPI call' true "$(tare report --json trace | jq '(.regions | INDEX(.name)) as $by |
    [.region_counters[] | .exact == 1 and .calls == $by[.name].calls] | length == 12 and all')"
[ "$(column '' collective_wait_ns --ranks trace)" -ge 200000000 ] || fail "the wait: $(tare report --ranks trace)"
views=(--flat --threads --counters --json)
tare report "${views[@]}" trace >alone.json
mpi 3 tare report --parallel "${views[@]}" trace >shared.json
cmp alone.json shared.json
