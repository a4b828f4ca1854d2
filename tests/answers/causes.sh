#!/bin/bash
# Each planted fault is named first, by its rank, thread and function, and with its size.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need clang

compile openmpi ranks "$SOURCE/tests/answers/ranks.c"
build "$CC" threads.gcc -fopenmp -Wl,--as-needed "$SOURCE/tests/answers/threads.c"
build clang threads.clang -fopenmp -Wl,--as-needed "$SOURCE/tests/answers/threads.c"

# first_rows_are WHO NAME WAITERS: WHO is the [rank, thread] of each of the first rows. What they
# have caused is within 10% of the ns that the program has printed, for each waiter.
first_rows_are() {
    tare report --causes --json trace >causes.json || fail 'the report has failed'
    jq --argjson who "$1" --arg name "$2" \
        --argjson planted "$(awk -v n="$3" '{ sum += $NF } END { printf "%.0f", n * sum }' printed)" '
        .causes[:$who | length] | (map([.rank, .thread]) | sort) == $who and all(.name | test($name))
        and (map(.caused_wait_ns) | add / $planted - 1 | fabs) < 0.1' causes.json >verdict
    [ "$(cat verdict)" = true ]
}

# expect_cause WHO NAME WAITERS COMMAND...: a busy machine makes waits of its own, so it tries again.
expect_cause() {
    for _ in 1 2 3 4 5 6; do
        rm -rf trace
        "${@:4}" >printed
        if first_rows_are "${@:1:3}"; then
            return
        fi
    done
    fail "'${*:4}' printed $(xargs <printed), and: $(jq -c '.causes[:5]' causes.json)"
}

record=(tare record -o trace --sample)
expect_cause '[[0,0]]' '^planted_work$' 7 launch openmpi 8 "${record[@]}" -- ./ranks chain
tare report --causes --json trace >alone.json
launch openmpi 3 tare report --parallel --causes --json trace | cmp alone.json -
expect_cause '[[0,0],[1,0]]' '^planted_work$' 1 launch openmpi 2 "${record[@]}" -- ./ranks changing
for fault in polling napping last; do
    expect_cause '[[1,0]]' '^planted_work$' 1 launch openmpi 2 "${record[@]}" -- ./ranks $fault
done
expect_cause '[[1,0]]' '^before MPI_Ssend polling ranks.c:[0-9]+$' 1 \
    launch openmpi 2 "${record[@]}" --no-sample -- ./ranks polling

expect_cause '[[null,0]]' '^planted_work$' 1 "${record[@]}" -- ./threads.gcc serial
expect_cause '[[null,1]]' '^planted_work$' 1 "${record[@]}" -- ./threads.clang uneven
expect_cause '[[null,0]]' '^planted_work$' 1 "${record[@]}" -- ./threads.gcc contended

# The first report opens with it.
tare report trace >first.txt
expect_match first.txt 'thread 0 +planted_work$'

tare record --summary -o totals -- ./threads.gcc contended >printed
expect_status 0 tare report --causes totals
expect_match err 'a summary has no single waits'
