#!/bin/bash
# A planted delay has the right cause and length, or else its figure is absent or marked.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"

# record RANKS OPTIONS ARGUMENT...
record() {
    # shellcheck disable=SC2086 # several options
    launch "$family" "$1" tare record -f -o trace $2 -- "./$family" "${@:3}" 2>err
    tare report --ranks --flat --json trace >report.json 2>err
}

# expect_rank WHAT RANK CONDITION: for jq. $planted is how long the rank has called before rank 1.
expect_rank() {
    local planted
    planted=$(paste "times.$2" times.1 | awk '$2 > $1 { sum += $2 - $1 } END { printf "%.0f", sum }')
    jq --argjson planted "$planted" "def near: . > 0.8 * \$planted and . < 1.2 * \$planted;
        def little: . != null and . < 0.2 * \$planted; . as \$report |
        .ranks[$2] | has(\"late_sender_ns\") and ($3)" report.json >verdict
    [ "$(cat verdict)" = true ] || fail "$1 on $family, with $planted ns planted: $(jq -c .ranks report.json)"
}

# shellcheck disable=SC2016 # jq's variables
for family in openmpi mpich; do
    compile $family $family "$SOURCE/tests/mpi/waits.c"
    for bytes in 8 1000000; do
        for call in sendrecv waitall; do
            record 2 '' $call $bytes
            expect_rank "$call of $bytes" 0 '(.late_sender_ns | near) and (.late_receiver_ns | little) and .estimated == 0'
        done
        # A busy machine may stop a rank between two polls, and that time is no wait.
        record 2 '' testall $bytes
        expect_rank "polls for $bytes" 0 '([$report.regions[] | select(.name == "MPI_Testall").total_ns][0]) as $polls |
            .late_sender_ns > 0.5 * ([$planted, $polls] | min) and .late_sender_ns < 1.2 * $planted and
            (.late_receiver_ns | little)'
    done
    record 2 '' ssend
    expect_rank 'a late receiver' 0 '(.late_receiver_ns | near) and .late_sender_ns == 0'

    record 3 '' scan
    expect_rank 'a lower rank' 0 '.collective_wait_ns == 0'
    expect_rank 'a higher rank' 2 '.collective_wait_ns | near'

    rm -rf first
    record 2 '' ends
    expect 'skew at both ends' '[0,0]' "$(jq -c '[.ranks[].collective_wait_ns]' report.json)"

    record 2 '' pause
    expect_rank 'a pause' 0 '.late_sender_ns > 0 and .late_sender_ns < $planted and .estimated == 1 and
        .late_receiver_ns != 0'
    expect_match <(tare report --ranks trace 2>err) 'at least'
    for call in sendrecv waitall testall; do
        record 2 '--every 5' $call
        expect_rank "thinning of $call" 0 '.late_sender_ns == null'
    done
    record 2 '--every 5 --thin MPI_Testall' testall
    expect_rank 'thinning of polls' 0 '.late_sender_ns == null'
    record 2 '--every 5 --thin MPI_Isend --kinds mpi' waitall
    expect_rank 'thinning of other calls' 0 '(.late_sender_ns | near) and .estimated == 0'
done
