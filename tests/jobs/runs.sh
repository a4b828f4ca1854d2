#!/bin/bash
# Ranks that start at once agree on their folder, and runs that do never merge.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
build "$CC" workload "$SOURCE/tests/traces/workload.c"
export SLURM_JOB_ID=1

# step NUMBER RANKS COMMAND...: as srun, for a step of one node.
step() {
    local rank
    for ((rank = 0; rank < $2; rank++)); do
        SLURM_STEP_ID=$1 SLURM_PROCID=$rank "${@:3}" 2>>notices &
    done
    wait
}

# The sorted numbers of pairs in these traces. Each run has a sum that no other runs have.
pairs() {
    local trace
    for trace; do
        tare report --csv "$trace" 2>report.err | sed -n 's/^pair,\([0-9]*\),.*/\1/p'
        grep 'more than one run' report.err || true
    done | sort -n | paste -sd ' '
}

for ((try = 0; try < 3; try++)); do
    mkdir $try
    cd $try
    for count in 1 10 100; do
        step $count 8 tare record -- ../workload pairs $count &
        step $count 8 env TARE_TRACE=bare ../workload pairs $count &
        step $count 8 tare record -o named -- ../workload pairs $count &
    done
    wait
    expect 'three steps at once' '8 80 800' "$(pairs tare-trace*)"
    expect 'three steps without the tool' '8 80 800' "$(pairs bare bare/run.*)"
    [[ $(pairs named) =~ ^80*$ ]] || fail "three steps in one folder: $(pairs named)"
    expect 'refused ranks' 16 "$(grep -c 'named holds an earlier trace' notices)"

    step 2 5 tare record --force -o named -- ../workload pairs 1000
    expect 'a smaller step in its place' 5000 "$(pairs named)"
    # shellcheck disable=SC2016
    step 3 8 sh -c 'for count in 1 10 100; do tare record --force -o named -- ../workload pairs $count; done'
    expect 'three runs in one step' 800 "$(pairs named)"
    cd ..
done

unset SLURM_JOB_ID
for run in 2 1; do
    TARE_RUN=$run tare record --force -o numbered -- ./workload pairs $run
    TARE_RUN=$run tare record --force -o numbered -- ./workload pairs $run
done
expect 'runs that the user has numbered' 2 "$(pairs numbered)"

tare record -o outer -- sh -c 'tare record -o outer -- ./workload pairs 1
    tare record -o inner -- ./workload pairs 10; tare record --force -o inner -- ./workload pairs 100'
expect 'recordings inside a recording' '1 100' "$(pairs outer inner)"

cp -r "$SOURCE/tests/fixtures/traces/1" released
chmod -R u+w released
expect_status 1 tare record -o released -- true
tare record --force -o released -- ./workload pairs 7
expect 'a trace of the first release, replaced' '7 1' "$(pairs released) $(find released -name '*.tare' | wc -l)"
