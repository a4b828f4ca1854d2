#!/bin/bash
# Under each launcher, a late rank joins its own job's trace, and a second job is refused.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mpirun mpirun.mpich
build "$CC" workload "$SOURCE/tests/traces/workload.c"

cat >rank <<'END'
#!/bin/sh
[ "${PMI_RANK-$PMIX_RANK}" = 0 ] || sleep 0.5
tare record -o "$1" -e net:lo:rx_bytes -- ./workload _exit
END
chmod +x rank

open_mpi() {
    mpi 2 ./rank "$1"
}

# As on two nodes, each with its own proxy.
mpich() {
    timeout 300 mpirun.mpich -launcher fork -hosts localhost,127.0.0.1 -n 2 ./rank "$1" </dev/null
}

unknown() {
    export TARE_RUN="job $((++jobs))"
    PMI_RANK=0 ./rank "$1" && PMI_RANK=1 ./rank "$1"
}

jobs=0
for launcher in open_mpi mpich unknown; do
    $launcher $launcher
    expect "pairs under $launcher" 2000 "$(column pair calls $launcher)"
    expect "notices under $launcher" '' "$(grep 'one run' report.err)"
    expect "samplers under $launcher" 1 "$(find $launcher -name '.counters-*' | wc -l)"
    ! $launcher $launcher >out 2>&1 || fail "a second job joined the trace of $launcher"
    expect_match out 'holds an earlier trace'
done
