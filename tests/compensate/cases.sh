#!/bin/bash
# Compensated text equals what rules.py derives from the rules, for eight cases and for random runs.
# The cases also have what pj_compensate made of them.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need python3
cases=$SOURCE/tests/fixtures/compensation

# times OFFSET: of each State and Link, in the form that rules.py prints.
times() {
    awk -F', ' -v offset="$1" '/^State/ { printf "%s %.6f %.6f %s\n", $2, $4 + offset, $5 + offset, $8 }
        /^Link/ { printf "%s>%s %.6f %.6f %s\n", $8, $9, $4 + offset, $5 + offset, $10 }' | sort
}

# expect_rules TRACE COPYTIME OVERHEAD SYNC-BYTES [--lower]: leaves the times in the file ours.
expect_rules() {
    tare compensate "$@" 2>err | times 0 >ours
    python3 "$SOURCE/tests/compensate/rules.py" "$@" | sort >derived
    diff derived ours || fail "the rules give other times for $*"
}

# The lines of pj_compensate's result that none of the differences in tare-compensate(1) reaches. In
# the last four cases, those are the ones that end before the first large message does.
# shellcheck disable=SC2016
declare -A unaffected=([async_late_receiver]=1 [async_late_sender]=1 [local]='$1 == "rank0"'
    [nested]='$4 == "after"' [isend_wait]='$3 < 4' [pingpong3]='$3 < 6' [scatter]='$3 < 10' [sync]='$3 < 5')

for folder in "$cases"/*/; do
    name=$(basename "$folder")
    for bound in upper lower; do
        read -ra arguments <"$folder/args"
        [ $bound = upper ] || arguments+=(--lower)
        expect_rules "$folder/trace.csv" "$folder/copytime.csv" "${arguments[@]}"
        # pj_compensate starts each rank one overhead early.
        times "${arguments[0]}" <"$folder/$bound.expected" >theirs
        expect "lines of $name" "$(wc -l <theirs)" "$(wc -l <ours)"
        awk "${unaffected[$name]}" theirs >common
        [ -s common ] || fail "$name has nothing in common with pj_compensate"
        expect "pj_compensate's lines that $name lacks in the $bound bound" '' "$(comm -23 common ours)"
    done
done

# With the largest overhead, most events are clamped.
for seed in 1 2; do
    python3 "$SOURCE/tests/compensate/random_text.py" $seed >random.$seed.csv
    for overhead in 0.015625 0.125 1; do
        expect_rules random.$seed.csv "$folder/copytime.csv" $overhead 4096
        expect_rules random.$seed.csv "$folder/copytime.csv" $overhead 4096 --lower
    done
    expect_rules random.$seed.csv "$folder/copytime.csv" 0 4096
    expect 'states with no overhead' "$(grep ^State random.$seed.csv | times 0)" "$(grep -v '>' ours)"
done

for overhead in nan -1 1parsec ''; do
    expect_status 64 tare compensate -- "$folder/trace.csv" "$folder/copytime.csv" "$overhead" 4096
done
{ cat "$folder/trace.csv"; echo 'State, rank0, STATE, 30, x, 1, 0, late'; } >bad.csv
expect_status 1 tare compensate bad.csv "$folder/copytime.csv" 0.125 4096
expect_match err "bad.csv, line $(wc -l <bad.csv): "
expect 'partial output' '' "$(cat out)"
