#!/bin/bash
# Each command, option and variable that release 1.0 documents does today what it did there.
# shellcheck disable=SC2016
# shellcheck source=tests/release/support.sh
. "${SOURCE:?run this through make}/tests/release/support.sh"
need clang mpicc mpirun
need_built mpi-openmpi ompt otf2 sde
tests=$released_source/tests
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

cat >kinds.c <<'EOF'
#include <mpi.h>
#include <tare.h>
__attribute__((noinline)) static void one(void) { TARE_SCOPE("user"); }
__attribute__((noinline)) static void other(void) { __asm__(""); }
int main(int argc, char **argv) {
    if (argc > 1) return MPI_Init(&argc, &argv) || MPI_Finalize();
#pragma omp parallel
#pragma omp for schedule(dynamic)
    for (int i = 0; i < 4; i++) {
#pragma omp task
        one();
    }
    other();
}
EOF
build_programs() {
    build "$CC" workload "$tests/traces/workload.c"
    OMPI_CC=clang build mpicc kinds -fopenmp -finstrument-functions kinds.c
    build_with_papi measure "$tests/papi/measure.c"
}

# Each release has a folder with the programs, built against it, and with the same inputs.
mkdir old new
cp kinds.c old && cp kinds.c new
(cd old && with "$released" build_programs)
(cd new && with "$PREFIX" build_programs)
while read -r path text; do
    mkdir -p "sys/${path%/*}"
    printf '%b\n' "$text" >"sys/$path"
done <"$tests/install/interface/sysfs"
with "$released" tare record -o mixed -e net:lo:rx_bytes -- old/workload mixed
with "$released" tare record -o lone -- old/workload lone
for side in old new; do
    cp -r sys mixed lone "$tests/fixtures/compensation/async_late_receiver/"{trace,copytime}.csv $side
    cp -r "$tests/fixtures/traces/1" $side/job
done

# These are for the command lines below.
# calls DIR: of each region. Release 1.0 has no waits of POSIX threads, and other places for OpenMP.
calls() {
    tare report --flat --json "$1" | jq -c '[.regions[] | .name |= sub(" .*"; "") |
        select(.name | startswith("pthread:") | not)] | group_by(.name) | map([.[0].name, (map(.calls) | add)])'
}
kinds_in() { calls "$1" | jq -c 'map(.[0] | select(test("^(user|one|other|MPI_Init|omp:(parallel|loop|barrier|execute))$")))'; }
events_in() { tare export "$1" | jq '[.traceEvents[] | select(.ph == "X")] | length'; }
status_of() { "$@" >/dev/null && echo 0 || echo $?; }
without_messages() { jq -c '.traceEvents[] | select(.cat != "message" and .name != "version")' "$@"; }
is_mapped() { od -An -tu1 -j24 -N1 "$1"/*.tare | awk '{ print $1 % 2 }'; }
# In place, since the kernel's files are never empty.
send() { printf '%-4s\n' "$1" | dd of=sys/class/net/lo/statistics/rx_bytes conv=notrunc status=none; }
export -f calls kinds_in events_in status_of without_messages is_mapped send

# run_both LINE: leaves what it prints in old.out and new.out.
run_both() {
    local side
    local -A prefixes=([old]=$released [new]=$PREFIX)
    echo "${1//$'\n'/ }" >>tried
    for side in old new; do
        (cd $side && rm -rf out out.* tare-trace* && send 1 && with "${prefixes[$side]}" bash -euo pipefail -c "$1") \
            >$side.out 2>err || fail "with the $side release, '$1' exits with $?: $(cat err)"
    done
    [ -s old.out ] || fail "'$1' prints nothing"
}

# same LINE...: each prints the same with both releases.
same() {
    local line
    for line; do
        run_both "$line"
        diff old.out new.out >differences || fail "'$line' has changed: $(head -c 2000 differences)"
    done
}

# same_but 'COLUMN...' LINE...: each prints the same tables, but for the values in those columns.
same_but() {
    local line columns
    read -ra columns <<<"$1"
    for line in "${@:2}"; do
        run_both "$line"
        same_tables old.out new.out "${columns[@]}" || fail "'$line' has changed"
    done
}

same 'tare --version | cut -d" " -f1' 'tare --help | grep -c "^Usage: tare "' 'status_of tare' 'status_of tare nothing'

fake='TARE_SYSFS_ROOT=sys '
# The order of events is free, and numastat's unit was wrong.
run_both "$fake"'tare list --csv | cut -d, -f1-3 | sed "/:numa:/s/,pages,/,allocations,/" | sort'
expect 'events that are missing or have changed' '' "$(comm -23 old.out new.out)"
same_but description "$fake tare list "{'--csv "*net:*"','--json POWERCAP','-c --csv temp','--check --json port_xmit'}
same 'status_of tare list nothing-like-it'

rises='net:lo:rx_bytes,mlx5_0_1:?x_bytes,*temp1 -- bash -c "send 251"'
same_but 'per_second start_s end_s' "$fake tare stat --json -e $rises 2>&1" \
    "$fake tare stat --csv "{-o,--output}" out --events $rises; cat out" \
    "TARE_READ="{direct,batch,sampled,sampled:5ms}" $fake tare stat --csv -e $rises 2>&1"
expect_match new.out '^sysfs:::net:lo:rx_bytes,250,'
same_but 'value per_second start_s end_s' "$fake tare stat --csv -- true 2>&1" \
    'tare stat --csv -e perf::TASK-CLOCK,timing:::clock:wall_ns -- true 2>&1'
same "$fake tare stat --csv -o out "{-I\ 10,--interval\ 10000us}' -e net:lo:rx_bytes -- bash -c "send 251; sleep 0.3"
    awk -F, "NR > 1 { sum += \$2 } END { print sum, (NR > 2) }" out'
same 'status_of tare '{stat,record}' -- '{'sh -c "exit 3"',./missing,./kinds.c} 'status_of tare stat -e nothing -- true'

same 'tare record -- ./workload mixed; tare record -- ./workload pairs; calls tare-trace; calls tare-trace.2' \
    'tare record '{-o,--output}' out -- ./workload pairs; status_of tare record -o out -- true; calls out' \
    'tare record -o out -- ./workload mixed; tare record '{-f,--force}' -o out -- ./workload pairs; calls out' \
    'TARE_CLOCK=monotonic TARE_TRACE=out ./workload pairs; calls out; grep -ao clock_gettime out/*.tare' \
    'TARE_RUN=one tare record -o out -- ./workload pairs 1; TARE_RUN=one tare record -o out -- ./workload pairs 2
    calls out; TARE_RUN=other status_of tare record -o out -- true'
same "$fake tare record -o out "{'-I 1h -e','--interval 1min --events'}' net:lo:rx_bytes -- bash -c "send 251; sleep 0.2"
    tare report --counters --json out | jq -c ".counters[] | [.name, .total, .samples < 4]"'

# setting OPTION VARIABLE VALUE COMMAND SHOW: through the option, and through its variable.
setting() {
    same "tare record -o out $1 ${3:+\"$3\"} -- $4; $5" "$2=\"${3:-1}\" TARE_TRACE=out $4; $5"
}
setting --paused TARE_PAUSED '' './workload pairs' 'calls out'
setting --kinds TARE_KINDS mpi './workload pairs' 'calls out'
setting --skip TARE_SKIP 990 './workload pairs' 'calls out; events_in out'
setting --every TARE_EVERY 10 './workload pairs' 'calls out; events_in out'
setting --max-calls TARE_MAX_CALLS 7 './workload pairs' 'calls out; events_in out'
setting --no-mmap TARE_NO_MMAP '' './workload pairs' 'calls out; is_mapped out'
setting --max-size TARE_MAX_SIZE 100k './workload pairs 100000' \
    'find out -size +100k; tare report --json out | jq ".run[0].dropped > 0"'
same 'tare record -o out --thin "st*" --every 5 -- ./workload mixed; tare export out | grep -cE "\"(step|pair)\""' \
    'TARE_THIN="st*" TARE_EVERY=5 TARE_TRACE=out ./workload mixed; tare export out | grep -cE "\"(step|pair)\""'
same 'tare record -o out --kinds '{user,functions,omp,omp-parallel,omp-work,omp-sync,omp-tasks}' -- ./kinds; kinds_in out' \
    'tare record -o out '{--no-openmp,--keep-libgomp,'--functions "o*,!other"'}' -- ./kinds; kinds_in out' \
    'TARE_FUNCTIONS=other tare record -o out -- ./kinds; kinds_in out' \
    'mpirun -n 1 tare record -o out '{'--kinds mpi',--no-mpi}' -- ./kinds mpi; kinds_in out'

same 'tare record -o out -- sh -c "tare ctl out pause; ./workload pairs 1; tare ctl out resume; ./workload pairs 2
    tare ctl out pause user; ./workload pairs 4; tare ctl out resume user; ./workload pairs 8" >/dev/null
    calls out; status_of tare ctl out status'
# At the default interval, these frames would outlast the timeout.
same '{ echo begun; until [ -s out.ready ]; do sleep 0.01; done
    timeout 25 tare top '{'-I 1ms -n','--interval 1ms --frames'}' 30 out >out.frames; } | TARE_TRACE=out ./workload obey >out.ready
    grep -c running out.frames'

# traces.sh compares the views and the formats on a larger trace.
same_but '' 'tare report '{--csv,--json}' mixed' 'tare report --csv '{'--flat -o','--tree --output'}' out mixed; cat out' \
    'tare report --csv '{--threads,--counters}' mixed' 'tare report --csv '{--openmp,--traffic}' job'
same_but collective_wait_ns 'tare report --csv --ranks job'
same 'status_of tare '{report,export}' '{,--strict}' lone' 'tare report --html out mixed; grep -ci -m1 "<!doctype html" out' \
    'NO_COLOR=1 script -qec "tare report --flat mixed" /dev/null | tr -cd "\033" | wc -c'

same 'tare export '{,-v,--verbose,'--format chrome','--name "st*,job,depth"','--thread "help*"'}' mixed | without_messages' \
    'tare export '{'--from 2ms','--to 0.005','--from 3000us --to 6000000ns','--min-duration 250us'}' mixed | without_messages' \
    'tare export --rank '{1,0-1}' job | without_messages' 'tare export '{-o,--output}' out mixed; without_messages out' \
    'tare export '{-f,--format}' '{paje,folded}' mixed' 'tare export -f '{otf2,ctf}' -o out mixed; ls out'

same_but '*ns advice mode seconds' 'tare calibrate '{'--csv -e net:lo:rx_bytes -o','--json --events net:lo:rx_bytes --copy-times'}' out; test -s out'
expect 'sizes of the copy times' "$(cut -d' ' -f1 old/out)" "$(cut -d' ' -f1 new/out)"

same 'tare compensate '{,-l,--lower}' trace.csv copytime.csv 0.125 4k' 'tare compensate '{-v,--version}' | cut -d" " -f1' \
    'tare compensate '{-o,--output}' out - copytime.csv 125ms 4096 <trace.csv; cat out' \
    'tare compensate '{,--lower}' job -o out >/dev/null; calls out'

same 'TARE_REPORT=stderr ./workload pairs 2>&1 | awk "\$NF == \"pair\" { print \$1 }"' \
    'TARE_REPORT=out ./workload pairs; grep -c pair$ out' \
    'PAPI_DISABLE_COMPONENTS=sysfs status_of ./measure sysfs:::net:lo:rx_bytes' \
    "$fake"'./measure sysfs:::gauge:class/net/lo/statistics/rx_bytes,sysfs:::net:lo:rx_bytes:status \
        "echo 0 >sys/class/net/lo/statistics/rx_bytes"' \
    "$fake"'./measure infiniband:::local:tx_bytes,infiniband:::mlx5_0_1:port_xmit_data ""' \
    {TARE_SDE_EVENTS,PAPI_EVENTS}'=sde:::tare::sysfs:gauge:class/net/lo/mtu LD_PRELOAD=$(pkg-config --variable=libdir tare)/libtare-sde.so \
    ./measure sde:::tare::sysfs:gauge:class/net/lo/mtu ""'

# Nothing that release 1.0 names is missing above.
was_tried() { grep -Eq -- "$1" tried || fail "no command line matches '$1'"; }
manual() { sed 's/\\f[BIR]//g; s/\\-/-/g' "$@"; }
for command in $("$released/bin/tare" --help | sed -n 's/^  \([a-z]*\) .*/\1/p'); do
    was_tried "tare $command "
    { "$released/bin/tare" "$command" --help && manual "$released_source/man/tare-$command.1" | sed -n '/^-/p'; } >text
    for option in $(grep -oE '(^|[ [|])(--[a-z-]+|-[a-zA-Z]\b)' text | tr -d ' [|' | sort -u); do
        # -u is pj_dump's.
        [ "$option" = -u ] || was_tried "tare $command( [^;|]*)? $option( |\$)"
    done
done
for variable in $(manual "$released_source"/man/{*.[13],tare-events.7} | grep -oE '\b(TARE_[A-Z_]+|NO_COLOR|PAPI_(EVENTS|DISABLE_[A-Z]+))' | sort -u); do
    grep -qw "$variable" "$released/include/tare.h" || was_tried "$variable="
done
