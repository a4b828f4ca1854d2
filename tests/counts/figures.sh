#!/bin/bash
# What each figure says of itself, the ratios, the exports, and lists that are wrong.
# shellcheck source=tests/counts/support.sh
. "${SOURCE:?run this through make}/tests/counts/support.sh"
# shellcheck source=tests/support/nodes.sh
. "$SOURCE/tests/support/nodes.sh"
need pj_dump otf2-print babeltrace2
need_built otf2
use_count_file
record() { expect_status 0 tare record -fo trace "$@"; }

record --region-events counter:count,faults,clock:process_cpu_ns -- ./steps +a '=3' +b '=10' -b -a +b '=N/A' -b '=20'
expect scopes 'a:node b:node a:thread b:thread a:process b:process' \
    "$(counts count .scope) $(counts faults .scope) $(counts cpu_ns .scope)"
expect CSV 'counter,value,unit,name,self_value,exact' "$(tare report --counters --csv trace | sed -n 1p | cut -d, -f1-6)"
tare report trace >out
expect_match out 'counter:count +7 .* node +at least: failed +b$'

expect Chrome '["b",7,null] ["a",10,null] ["b",null,"failed"]' "$(tare export trace | jq -c '.traceEvents[] |
    select(.ph == "X") | [.name, .args."sysfs:::counter:count", .args."sysfs:::counter:count:status"]' | paste -sd ' ')"
tare export --format paje -o trace.paje trace
expect pj_dump '0 3 10' "$(pj_dump -l 9 trace.paje | awk -F', ' '$3 == "counter sysfs:::counter:count" { print $7 + 0 }' | uniq | xargs)"
tare export --format otf2 -o otf2 trace
otf2-print --silent -Werror otf2/traces.otf2 >out
expect otf2-print '0 ENTER 3 ENTER 10 LEAVE 10 LEAVE 10 ENTER LEAVE' "$(otf2-print otf2/traces.otf2 |
    sed -nE 's/^METRIC.*counter:count.*; ([0-9]+)\)$/\1/p; s/^(ENTER|LEAVE) .*/\1/p' | xargs)"
tare export --format ctf -o ctf trace
expect babeltrace2 'b 7 a 10' "$(babeltrace2 ctf |
    sed -nE 's/.*region_counter.*name = "(.)", counter = "sysfs:::counter:count", value = ([0-9]+).*/\1 \2/p' | xargs)"

# A counter that moves only now and then.
cray_node sys
mlx5_ports sys 1
ln -sf ../../count sys/cray/pm_counters/energy
TARE_REPORT=report record --region-events cray:energy -- ./steps +brief -brief +brief '=1' -brief +still -still \
    +long s300 '=61' -long
expect Cray 'brief:1:0:cached long:60:0:cached still:null:0:cached' "$(counts energy '.value, .exact, .status')"
expect watts true "$(tare report --json trace | jq '(.regions[] | select(.name == "long").total_ns) as $wall |
    .region_counters[] | select(.name == "long") | (.watts * $wall / 60e9 - 1 | fabs) < 0.01')"
expect_status 0 tare report trace
expect_match out 'cray:energy +node +too short +brief$'
expect_match out 'cray:energy +60 J .* W +node +cached +long$'
expect_match err 'cray:energy moves only every 100 ms'
expect_match report '^ +- +- +- +brief \(too short for a counter that moves every 100 ms\)$'
together=()
for ((i = 0; i < 8; i++)); do together+=('(' +all +all +all +all s200 -all -all -all -all ')'); done
record --region-events cray:energy -- ./steps "${together[@]}" w
expect 'neither threads nor recursion make a call short' all:0:cached "$(counts energy '.value, .status')"
record --region-events mlx5_0_1:tx_bytes,mlx5_0_1:out_of_buffer -- ./steps +a -a
expect "a port's counters, and its driver's" 'a:1 a:0:cached' "$(counts tx_bytes .exact) $(counts out_of_buffer '.exact, .status')"
TARE_READ=sampled:5ms record --region-events counter:count -- ./steps +a '=4' s200 -a
expect sampled a:4:0:cached "$(counts count '.value, .exact, .status')"

# A region's part of a sampled counter is an estimate.
echo 0 >sys/count
record -e counter:count,page-faults -I 10ms -- ./steps +long s200 '=100' s200 -long s100 +outer s100 +short '=200' f900 s2 -short s300 -outer
expect 'for programs' 'long:0:estimate:node outer:0:estimate:node short:0:estimate:node' "$(counts count '.exact, .status, .scope')"
[[ $(counts faults .scope) == *short:process* ]] || fail "a process's events: $(counts faults .scope)"
expect_status 0 tare report --counters trace
expect_match out 'counter:count +100 .* node +estimate +long$'
! grep -q 'short$' out || fail 'people are shown the estimate for a short region'
expect_match err '"short" are too short .* --region-events'
tare report --html page.html trace 2>err
expect 'regions with an estimate in the page' 'long outer' "$(sed -n 's/.*"tables-data">\([^<]*\).*/\1/p' page.html | base64 -d |
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompress(sys.stdin.buffer.read()))' |
    jq -r '.tables[] | select(.key == "region_counters") | (.columns | map(.key) | index("name")) as $name | .rows[][$name]' | sort -u | xargs)"
echo 0 >sys/count
record -e counter:count --region-events counter:count --region-names short -- ./steps +long +short '=200' -short s300 -long
expect 'what was read replaces an estimate' 'long:0 short:1' "$(counts count .exact)"

mkdir -p sys/class/net/eth0/statistics
ln -s ../../../../count sys/class/net/eth0/statistics/rx_bytes
echo 0 >sys/count
record -e net:eth0:rx_bytes --region-events net:eth0:rx_bytes --region-names short -- ./steps +long +short '=200' -short s300 -long
expect 'also in the flat view' '200 0 1' "$(column short bytes trace) $(column short interpolated trace) $(column long interpolated trace)"

# refused MESSAGE OPTION...: before the command has run.
refused() {
    ! tare record -o refused "${@:2}" -- touch ran 2>err || fail "'${*:2}' was accepted"
    expect_match err "$1"
    if [ -e ran ] || [ -e refused ]; then fail "'${*:2}' has left files"; fi
}
refused 'did you mean sysfs:::cray:energy' --region-events faults,cray:enrgy
refused 'cray:power: regions read only counters.*tare record -e' --region-events cray:power
refused 'own times already' --region-events timing:::region:a:calls
refused 'the list of events is empty' --region-events ,
refused 'at most 64 events' --region-events "$(seq -s, -f 'faults:period=%g' 65)"
refused 'is not a list of' --region-events faults --region-kinds loops
refused 'with --region-events' --region-kinds omp
record --region-events ' FAULTS; Cray:*' -- ./steps +a -a
expect "a glob's counters, without its levels" sysfs:::cray:energy \
    "$(tare report --json trace 2>err | jq -r '.region_counters[].counter' | grep -Ex 'sysfs:::cray:(energy|power)')"

rm report
TARE_REPORT=report TARE_REGION_EVENTS=no_such_event,counter:count expect_status 0 ./steps +a '=5' -a '(' +a -a ')' w
expect 'one line for a wrong name' 1 "$(wc -l <err)"
expect_match report '^ +5 +5 +5 +a$'
