#!/bin/bash
# Debian's hpcc passes its own checks while traced, and each of its messages is matched, also once compensated.
# shellcheck source=tests/model/support.sh
. "${SOURCE:?run this through make}/tests/model/support.sh"
need hpcc mpirun jq
need_built json

# One small problem on a grid of 1 by 2. hpcc reads the first word of each line.
printf '%s\n' title title HPL.out 8 1 256 1 32 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 \
    separator 0 1200 0 40 >hpccinf.txt
OPENBLAS_NUM_THREADS=1 mpi 2 tare record -o trace -- hpcc
expect_match hpccoutf.txt '^Success=1'
tare report --json trace >report.json 2>err
expect notices '' "$(cat err)"
expect 'messages' '[true,0]' "$(jq -c '[([.traffic[].messages] | add > 1000), ([.traffic[].unmatched] | add)]' report.json)"

expect_compensated trace
expect 'messages whose order was checked' "$(jq '[.traffic[].messages] | add' report.json)" "$messages"
((collectives > 100)) || fail "only $collectives collectives were checked"
tare report --json compensated >compensated.json
counts() { jq -c '([.regions[] | [.name, .calls]] | sort), .traffic' "$1"; }
expect 'calls and traffic after compensation' "$(counts report.json)" "$(counts compensated.json)"
