#!/bin/bash
# The kernel's own counters, and what reading them does to the program.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
need strace
need_namespaces

# A datagram has 28 bytes of headers, and a kernel may count Ethernet's 14 too.
lo=sysfs:::net:lo
words=()
for ((i = 0; i < 20; i++)); do words+=(+step +touch f500 -touch +send u30 -send +think s1 -think -step); done
for mode in direct batch; do
    TARE_READ=$mode in_new_network tare record -fo trace --region-events "$lo:[rt]x_bytes,$lo:[rt]x_packets" \
        --region-events perf::PAGE-FAULTS,clock:thread_cpu_ns -- ./steps "${words[@]}" 2>err
    expect notices '' "$(cat err)"
    expect faults 'send:0:0:1 step:10000:0:1 think:0:0:1 touch:10000:10000:1' "$(counts FAULTS '.value, .self_value, .exact')"
    expect packets 'send:600 step:600 think:0 touch:0' "$(counts tx_packets .value)"
    [[ $(counts rx_bytes '.value, .exact') =~ ^send:(616800|625200):1\ .*\ think:0:1\ touch:0:1$ ]] ||
        fail "bytes: $(counts rx_bytes '.value, .exact')"
done
expect 'a sleep is not CPU time' true "$(tare report --json trace | jq '
    (.regions[] | select(.name == "think").total_ns) as $wall | .region_counters[] |
    select(.name == "think" and .unit == "ns") | .value < $wall and (.cpu_share - .corrected_value / $wall | fabs) < 0.01')"
expect 'bytes a second' true "$(tare report --json trace | jq '
    (.regions[] | select(.name == "send").total_ns) as $wall | first(.region_counters[] |
    select(.name == "send" and .unit == "bytes")) | (.per_second / (1e9 * .value / $wall) - 1 | fabs) < 0.01')"
tare report --top 0 trace >out
expect_match out 'tx_bytes .* [KMG]iB/s +node +send$'
expect_match out 'thread_cpu_ns .* CPU/wall +thread +think$'

# system_calls PAIRS EVENTS: those that read, and the opens of a counter's file.
system_calls() {
    local pairs=()
    for ((i = 0; i < $1; i++)); do pairs+=(+a -a +x -x); done
    TARE_REPORT=/dev/null TARE_REGION_NAMES=a TARE_REGION_EVENTS=$2 strace -fo calls ./steps "${pairs[@]}"
    echo "$(grep -cE ' (read|pread64|clock_gettime)\(' calls) $(grep -c 'open.*statistics/.' calls)"
}
expect_reads() {
    read -r few _ < <(system_calls 1 "$1")
    expect "reads and opens for $1" "$((few + 100 * $2)) $3" "$(system_calls 101 "$1")"
}
expect_reads $lo:rx_bytes 2 1
expect_reads faults,minor-faults,task-clock,cpu-clock 2 0
expect_reads faults,clock:thread_cpu_ns,$lo:rx_bytes,$lo:tx_bytes 8 2

# The time of reading is its parent's, and is known to be tare's.
pairs=()
for ((i = 0; i < 2000; i++)); do pairs+=(+inner -inner); done
TARE_REPORT=report tare record -fo trace --region-events "$lo:*,clock:thread_cpu_ns" -- ./steps +outer "${pairs[@]}" -outer
tare compensate trace -o compensated >out
tare report --json compensated >compensated.json
expect 'the cost of reading' '[true,true,true,true]' "$(tare report --json trace | jq -c --slurpfile after compensated.json '
    (.regions | INDEX(.name)) as $by | ($after[0].regions | INDEX(.name)) as $later |
    [$by.inner.p50_ns * 2000 * 4 < $by.outer.total_ns, $by.outer.corrected_ns / $by.outer.total_ns < 0.8,
     $later.outer.total_ns / $by.outer.total_ns < 0.8,
     (.region_counters[] | select(.name == "outer" and .unit == "ns") | .corrected_value / .value < 0.8)]')"

build "$CC" host "$SOURCE/tests/counts/host.c"
for mode in direct batch sampled; do
    for case in errno cancel descriptors prctl threads signals; do
        rm -rf trace
        TARE_READ=$mode TARE_TRACE=trace TARE_REGION_EVENTS=faults,clock:thread_cpu_ns,"$lo:?x_[bp]*" \
            expect_status 0 timeout 60 ./host $case
        case $case in
        descriptors) expect 'after a close' 'after:1: around:0:stale' "$(counts faults '.exact, .status')" ;;
        prctl) expect 'switched off' 'off:null:stopped pair:0:' "$(counts faults '.value, .status')" ;;
        *) [[ $(counts faults .scope) == *pair:thread* ]] || fail "no counter was read in $case: $(cat report.err)" ;;
        esac
    done
done

# One thread's first region is in a constructor, and another's has to load libpfm meanwhile.
build "$CC" loaded.so -shared -fPIC -xc - <<'END'
#include <tare.h>
#include <unistd.h>
__attribute__((constructor)) static void on_load(void) { usleep(400000); TARE_SCOPE("constructor"); }
END
build "$CC" loader -xc - <<'END'
#include <dlfcn.h>
#include <pthread.h>
#include <tare.h>
#include <unistd.h>
static void *work(void *unused) { usleep(200000); TARE_SCOPE("work"); return unused; }
int main(void) {
    pthread_t thread;
    return pthread_create(&thread, NULL, work, NULL) || !dlopen("./loaded.so", RTLD_NOW) || pthread_join(thread, NULL);
}
END
TARE_REPORT=report TARE_REGION_EVENTS=faults,PAPI_TOT_CYC expect_status 0 timeout -s KILL 60 ./loader

# tare leaves the program the lower half of its descriptors.
threads=()
for ((i = 1; i <= 30; i++)); do threads+=('(' +a s300 -a ')'); done
(ulimit -n 40 && expect_status 0 tare record -fo trace --region-events faults -- ./steps "${threads[@]}" w)
expect 'one line' 1 "$(grep -c 'raise .ulimit -n' err)"
expect 'threads without a counter' a:0:failed "$(counts faults '.exact, .status')"
