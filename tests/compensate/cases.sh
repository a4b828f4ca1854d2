#!/bin/bash
# Eight traces with what pj_compensate made of them. It starts each rank one overhead early (defect
# 1), so that is added. The table has each state that still differs, and the defect that it is due to.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
cases=$SOURCE/tests/fixtures/compensation

# times OFFSET: of each State and Link, by container.
times() {
    awk -F', ' -v offset="$1" '/^State/ { print $2, $4 + offset, $5 + offset, $8 }
        /^Link/ { print $8 ">" $9, $4 + offset, $5 + offset, $10 }' | sort -s -k1,1 -k2,2g
}

for folder in "$cases"/*/; do
    for bound in upper lower; do
        read -ra arguments <"$folder/args"
        [ $bound = upper ] || arguments+=(--lower)
        tare compensate "$folder/trace.csv" "$folder/copytime.csv" "${arguments[@]}" 2>err | times 0 >ours
        times 0.125 <"$folder/$bound.expected" >theirs
        expect lines "$(wc -l <theirs)" "$(wc -l <ours)"
        comm -23 <(sort ours) <(sort theirs) | sort -s -k1,1 -k2,2g | sed "s/^/$(basename "$folder") $bound /"
    done
done >differences
sed '/^#/d' "$SOURCE/tests/compensate/differences" | diff - differences

for overhead in nan -1 1parsec ''; do
    expect_status 64 tare compensate -- "$folder/trace.csv" "$folder/copytime.csv" "$overhead" 4096
done
{ cat "$folder/trace.csv"; echo 'State, rank0, STATE, 30, x, 1, 0, late'; } >bad.csv
expect_status 1 tare compensate bad.csv "$folder/copytime.csv" 0.125 4096
expect_match err "bad.csv, line $(wc -l <bad.csv): "
expect 'partial output' '' "$(cat out)"
