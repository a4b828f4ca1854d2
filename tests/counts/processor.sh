#!/bin/bash
# The processor's events, on a fake one: regions open for each name what PAPI itself opens.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
need papi_avail papi_command_line
[ -e "$PREFIX/lib/tare/processor.so" ] || skip 'tare was built without libpfm'
[ "$(uname -m)" = x86_64 ] || skip 'libpfm has only the tables of its own architecture'
"$CC" -shared -fPIC -D_GNU_SOURCE -o fake.so "$SOURCE/tests/counts/fake_processor.c"
export LD_PRELOAD=$PWD/fake.so

opened_by() {
    : >log
    FAKE_LOG=log "$@" >out 2>err
    sort -u log
}

for processor in ${PROCESSORS:-skx amd64_fam17h_zen2}; do
    export LIBPFM_FORCE_PMU=$processor
    presets=$(papi_avail -a | grep -o '^PAPI_[A-Z0-9_]*')
    [ "$(wc -w <<<"$presets")" -ge 10 ] || fail "PAPI has these presets for $processor: $presets"
    # PAPI tries one event of its own at its start.
    opened_by papi_component_avail >start
    for preset in $presets; do
        expect "$processor $preset" "$(opened_by papi_command_line "$preset" | sort -u - start)" \
            "$(TARE_REPORT=/dev/null TARE_REGION_EVENTS=$preset opened_by ./steps +a -a | sort -u - start)"
        [ -s log ] || fail "no event was opened for $preset on $processor"
    done
done

export LIBPFM_FORCE_PMU=skx
events=PAPI_TOT_INS,PAPI_TOT_CYC,PAPI_DP_OPS,PAPI_BR_PRC,L1D:REPLACEMENT,perf::PAGE-FAULTS
TARE_REPORT=report expect_status 0 tare record -fo trace --region-events $events -- ./steps +a f100 -a
expect 'a sum with factors, a difference, and a native event' 'a:1500:thread:1 a:0 a:100' \
    "$(counts DP_OPS '.value, .scope, .exact') $(counts BR_PRC .value) $(counts REPLACEMENT .value)"
expect 'instructions a cycle' 'a:1 a:null' "$(counts TOT_INS .per_cycle) $(counts DP_OPS .per_cycle)"
expect_match report '1.00 a cycle +a$'

expect_status 1 tare record -fo trace --region-events PAPI_NO_SUCH,L1D:NO_SUCH -- true
expect_match err 'PAPI_NO_SUCH: PAPI has no such preset'
expect_match err 'L1D:NO_SUCH: '
printf 'CPU,skx\r\nPRESET, PAPI_A, DERIVED_POSTFIX, N0|N1|/|, L1D:REPLACEMENT, INST_RETIRED\r\n' >table.csv
PAPI_CSV_EVENT_FILE=table.csv expect_status 1 tare record -fo trace --region-events papi_a -- true
expect_match err 'no sum of events'
