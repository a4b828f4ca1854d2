#!/bin/bash
# Seeded jobs with planted waits: each view is exact, and the same to the byte on several processes.
# MODEL_SEEDS picks others.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need python3 zstd
export PYTHONDONTWRITEBYTECODE=1
views=(--flat --tree --threads --counters --openmp --ranks --traffic --efficiency --causes --json)

# Of each table, the columns that the model knows.
expect_views() {
    python3 - wanted.json alone.json "$@" <<'END'
import json, sys
wanted, got = (json.load(open(path)) for path in sys.argv[1:3])
for table in sys.argv[3:] or wanted:
    rows = [sorted([row[key] for key in sorted(wanted[table][0])] for row in side[table]) for side in (wanted, got)]
    assert rows[0] == rows[1], (table, [pair for pair in zip(*rows) if pair[0] != pair[1]][:3], list(map(len, rows)))
END
}

# Each wait is charged once, and the critical path is as long as the run. Six ranks have two workers,
# which idle outside their teams. The slack is for MPI_Init and MPI_Finalize, and for leaving barriers.
expect_causes_add_up() {
    python3 - alone.json <<'END'
import json, sys
views = json.load(open(sys.argv[1]))
caused, critical = (sum(row[key] for row in views["causes"]) for key in ("caused_wait_ns", "critical_ns"))
run, team = views["ranks"][0]["duration_ns"], views["openmp"][0]
waited = sum(row[key] for row in views["ranks"] for key in ("late_sender_ns", "late_receiver_ns", "collective_wait_ns"))
waited += team["barrier_wait_ns"] + 2 * (6 * run - team["elapsed_ns"])
assert critical == run and 0.999 < caused / waited < 1.001, (critical, run, caused, waited)
END
}

# same_in_parallel FAMILY PROCESSES
same_in_parallel() {
    launch "$1" "$2" tare report --parallel "${views[@]}" job >shared.json 2>shared.err
    cmp alone.json shared.json
    diff alone.err shared.err
    rm -rf shared
    launch "$1" "$2" tare compensate --parallel job -o shared >shared.txt 2>shared.err
    diff upper.txt shared.txt
    diff -r upper shared
}

# try SEED STEPS CLOCKS
try() {
    rm -rf job upper lower
    python3 "$SOURCE/tests/model/job.py" "$@" job >wanted.json
    tare report "${views[@]}" job >alone.json 2>alone.err
    tare compensate job -o upper >upper.txt 2>err
    tare compensate --lower job -o lower >out 2>err
    ! grep -q ' 0.0% less' upper.txt || fail "nothing has moved: $(cat upper.txt)"
    for bound in upper lower; do
        read -r messages collectives barriers faults < <(python3 "$SOURCE/tests/model/causality.py" $bound)
        ((messages && collectives && barriers)) || fail "$bound has nothing to check"
        expect "ends before their starts in the $bound bound of $*" 0 "$faults"
    done
    for processes in 2 3 7; do
        same_in_parallel openmpi $processes
    done
}

for seed in ${MODEL_SEEDS:-1}; do
    try "$seed" 3000 measured
    expect_views
    expect_causes_add_up
    expect notices '' "$(cat alone.err)"
    same_in_parallel mpich 2

    try "$seed" 500 drifting
    expect_views traffic counters

    try "$seed" 3000 holes
    expect_match alone.err 'rank 2 of 9 is not in the trace'
    expect 'marked waits' '[1]' "$(jq -c '[.ranks[].estimated] | unique' alone.json)"
done

read -r _ _ _ faults < <(python3 "$SOURCE/tests/model/causality.py" upper 100)
((faults)) || fail 'a rank that is 100 ns late passes for causal'

rm -rf job
python3 "$SOURCE/tests/model/job.py" 1 300 measured job >wanted.json

# More nodes talk to each other than any keeps as partners.
build_halo
./halo mesh 60 40000 scattered
tare report --ranks --csv mesh >alone.csv
launch openmpi 7 tare report --parallel --ranks --csv mesh | cmp alone.csv -

# Text and the page, with more processes than files.
tare report job >alone.txt
launch openmpi 16 tare report --parallel job | cmp alone.txt -
tare report --html alone.html job
launch openmpi 3 tare report --parallel --html shared.html job
cmp alone.html shared.html
tare report --parallel job | cmp alone.txt -

# One share's failure is one line, and ends all.
for offset in 8 $((5 * 4096 + 40)); do
    rm -rf damaged && cp -r job damaged
    printf '\1\0\0\100' | dd of="$(find damaged -name '0.*' | sort | tail -1)" bs=1 seek="$offset" conv=notrunc status=none
    expect_status 1 launch openmpi 3 tare report --parallel damaged
    expect "failures at $offset" 1 "$(grep -c 'is corrupt' err)"
    expect_status 1 launch openmpi 3 tare compensate --parallel damaged -o never
    expect 'what is left' '' "$(find . -name 'never*')"
done
expect_status 1 launch mpich 2 env TARE_PARALLEL_MPI=openmpi tare report --parallel job
expect_match err 'started 2 processes, but openmpi sees 1'
