#!/bin/bash
# Recording: crashes, full disks, caps, reruns and sampled counters.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built components json
need_namespaces
build "$CC" workload "$SOURCE/tests/traces/workload.c"
ulimit -c 0

for ending in kill:137 crash:139 _exit:0 exec:0; do
    trace=${ending%:*}
    expect_status "${ending#*:}" tare record -o "$trace" -- ./workload "$trace"
    expect "after $trace" '1000 1' "$(column pair calls "$trace") $(column open unfinished "$trace")"
done
tare report kill >out 2>err
expect_match err 'was killed'

expect_status 1 tare record -o kill -- touch ran
expect_match err 'holds an earlier trace'
expect 'the earlier trace' 1000 "$(column pair calls kill)"
tare record --force -o kill -- sh -c './workload pairs 1; ./workload pairs 2'
expect 'children, replacing it' 3 "$(column pair calls kill)"
tare record -- ./workload pairs 1 2>err
tare record -- ./workload pairs 2 2>err
expect_match err 'the trace is in .*/tare-trace\.2$'
TARE_TRACE=deep/bare sh -c './workload pairs 1; ./workload pairs 3'
TARE_TRACE=deep/bare ./workload pairs 5 2>err
expect_match err 'deep/bare holds an earlier trace; this one is in .*/deep/bare/run\.2$'
expect 'two runs without the tool' '5 4' "$(column pair calls deep/bare/run.2) $(column pair calls deep/bare)"
expect_match report.err 'later runs too.*deep/bare/run\.2'
cp deep/bare/run.2/*.tare deep/bare
expect 'two runs put together by hand' 9 "$(column pair calls deep/bare)"
expect_match report.err 'more than one run'
rm deep/bare/*.tare
tare record -o deep/bare -- ./workload pairs 6
expect 'a folder that was emptied' 6 "$(column pair calls deep/bare)"
expect_status 127 tare record -o empty -e net:lo:rx_bytes -- ./misspelt
expect_status 127 tare record -o failed -e net:lo:rx_bytes -- sh -c 'exit 127'
tare report --csv --counters failed >counters
expect_match counters net:lo:rx_bytes
tare record -o empty -- true 2>err
expect_match err 'nothing was recorded'
expect_status 0 tare report empty
expect_status 1 tare record -o workload/trace -- touch ran
[ ! -e ran ] || fail 'the command ran after an error'

tare record --no-mmap -o unmapped -- ./workload pairs 100000
expect 'without mappings' 100000 "$(column pair calls unmapped)"

# written_and_dropped TRACE: an unfinished region's end is the reader's.
written_and_dropped() {
    tare report --json "$1" 2>err | jq '.run[0].events + .run[0].dropped - ([.regions[].unfinished] | add)'
}
tare record --max-size 100k -o capped -- ./workload pairs 100000 2>err
expect 'events under a cap' 200002 "$(written_and_dropped capped)"
expect_match err 'events were dropped.*size limit'
tare export capped >out 2>err
expect_match out 'tare: events were dropped'
mkdir small
in_new_mounts 'mount -t tmpfs -o size=200k none small' \
    sh -c 'tare record -o small/trace -- ./workload pairs 100000 && cp -r small/trace full' 2>err
expect 'events on a full disk' 200002 "$(written_and_dropped full)"
expect_match err 'No space left'

build_with_papi counters "$SOURCE/tests/examples/counters.c"
in_new_network tare record -o sampled -I 1ms -e 'net:lo:tx_bytes,perf::TASK-CLOCK' -- ./counters >out
expect 'a sampled transfer' 1000000 "$(column '.*tx_bytes' total --counters sampled)"

zone=sys/class/powercap/intel-rapl:0
mkdir -p $zone $zone:0
echo package-0 >$zone/name
echo core >$zone:0/name
echo 1000000 | tee $zone/energy_uj $zone:0/energy_uj >/dev/null
{ sleep 0.5; echo 4000000 | tee -a /dev/null 1<>$zone/energy_uj; echo 3000000 1<>$zone:0/energy_uj; sleep 0.5; } |
    TARE_SYSFS_ROOT=sys tare record -o energy -e '*energy_uj' -- ./workload obey
expect 'joules, on a fixture' 3 "$(column session joules energy)"

tare record -o lone -- ./workload lone
expect_status 0 tare report lone
expect_match err 'span "job" id 77 was ended by .* with no begin'
expect_status 1 tare report --strict lone
expect_status 1 tare export --strict -o strict.json lone
[ ! -e strict.json ] || fail 'a failed export left a file'
