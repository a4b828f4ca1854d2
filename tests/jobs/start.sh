#!/bin/bash
# A rank's start costs as many file operations in a large job as in a small one.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need strace
build "$CC" workload "$SOURCE/tests/traces/workload.c"
export SLURM_JOB_ID=1

# The calls of one rank that name the folder or something in it. Further arguments start it.
operations() {
    SLURM_PROCID=9999 strace -f -y -o calls -e trace=%file,getdents64 "${@:2}" ./workload pairs 1 2>err
    grep -v '^[0-9]* *execve' calls | grep -c "$PWD/$1"
}

# costs RANKS FOLDER: of the next rank of a job, and of ranks of the job after it.
# Whether so short a rank gets a sample, and so a file for it, is chance.
costs() {
    local rank trace=$PWD/$2
    export SLURM_STEP_ID=0
    for ((rank = 0; rank < $1; rank++)); do
        SLURM_PROCID=$rank tare record -o "$trace" -- ./workload pairs 1
        SLURM_PROCID=$rank TARE_TRACE=$trace.bare ./workload pairs 1
    done
    echo "joining: $(operations "$2" tare record --no-sample -o "$trace" --)"
    echo "again in that step: $(operations "$2" tare record --no-sample --force -o "$trace" --)"
    echo "without the tool: $(operations "$2" env TARE_TRACE="$trace.bare")"
    expect "ranks in $2" "$(($1 + 1)) $(($1 + 1))" "$(column pair calls "$2") $(column pair calls "$2.bare")"
    SLURM_STEP_ID=1
    echo "refused: $(operations "$2" tare record --no-sample -o "$trace" --)"
    expect_match err 'holds an earlier trace'
    # One rank of a job removes the earlier trace.
    for ((rank = 0; rank < $1; rank++)); do
        SLURM_PROCID=$rank tare record --force -o "$trace" -- ./workload pairs 1
    done
    echo "replacing: $(operations "$2" tare record --no-sample --force -o "$trace" --)"
    expect "ranks in $2, replaced" $(($1 + 1)) "$(column pair calls "$2")"
}

costs 2 small | tee small.costs
costs 40 large >large.costs
expect 'costs that were counted' 5 "$(grep -c ': [1-9]' small.costs)"
expect 'costs with 40 ranks' "$(cat small.costs)" "$(cat large.costs)"

operations large env SLURM_STEP_ID=1 SLURM_PROCID=9998 tare record --sample=10000 --force -o "$PWD/large" -- >/dev/null
expect 'processes whose files a sampled rank names' 1 \
    "$(grep -oE 'large/[^/">]*\.[0-9]+\.(tare|code)' calls | sed 's/\.[a-z]*$//' | sort -u | wc -l)"
expect 'listings of the folder' 0 "$(grep -cE "getdents64\([0-9]+<$PWD/large>" calls || true)"
