#!/bin/bash
# `tare report --efficiency` finds planted losses in real runs, and tells where threads ran.
# shellcheck source=tests/mpi/support.sh
. "$SOURCE/tests/mpi/support.sh"
need clang taskset
need_built gomp ompt
export OMP_WAIT_POLICY=passive

build "$CC" gomp -fopenmp -Wl,--as-needed "$SOURCE/tests/efficiency/planted.c"
build clang ompt -fopenmp -Wl,--as-needed "$SOURCE/tests/efficiency/planted.c"
compile mpich job -fopenmp -DWITH_MPI "$SOURCE/tests/efficiency/planted.c"
build "$CC" threads "$SOURCE/tests/efficiency/threads.c"

# expect_true TRACE CONDITION: of its report, with the ranks' own figures from TRACE.out as $ranks.
expect_true() {
    touch "$1.out"
    tare report --efficiency --json "$1" >report.json 2>err
    jq --slurpfile ranks "$1.out" '
        def near($wanted): . != null and (. - $wanted | fabs) < 0.06;
        def mean: add / length;
        def work: [$ranks[].work[] | select(. > 0)];
        def runtime: [$ranks[].runtime] | max;
        '"$2" report.json >verdict || true
    [ "$(cat verdict)" = true ] || fail "not $2 in: $(cat report.json "$1.out")"
}

# shellcheck disable=SC2016
expect_efficiency() {
    expect_true "$1" '.efficiency[0].model == "'"$2"'"'
    expect_true "$1" '.efficiency[0].parallel | near((work | mean) / runtime)'
    expect_true "$1" '.efficiency[0].load_balance | near((work | mean) / (work | max))'
    expect_true "$1" '.time[0] | .threads == (work | length) and
        .total_ns == ([to_entries[] | select(.key | test("_ns$")) | .value] | add) - .total_ns'
    [ "$2" = MPI ] ||
        expect_true "$1" '.efficiency[0].serial | near(([$ranks[].serial] | add) / ([$ranks[].outside] | add))'
}

for runtime in gomp ompt; do
    tare record -o "serial-$runtime" -- "./$runtime" 600 400 400 >"serial-$runtime.out"
    expect_efficiency "serial-$runtime" OpenMP
    tare record -o "uneven-$runtime" --summary -- "./$runtime" 0 200 800 >"uneven-$runtime.out"
    expect_efficiency "uneven-$runtime" OpenMP
    expect_true "uneven-$runtime" '.time[0].tare_ns == null and .time[0].estimated == 1'
done

tare compensate -o compensated serial-gomp >/dev/null
cp serial-gomp.out compensated.out
expect_efficiency compensated OpenMP

launch mpich 2 tare record -o uneven -- ./job 0 200 1000 >uneven.out
expect_efficiency uneven MPI
expect_true uneven '.time[0].waiting_ns > 0.8 * ((work | max) - (work | min))'

launch mpich 2 tare record -o hybrid -- ./job 200 400 200 800 400 >hybrid.out
expect_efficiency hybrid MPI+OpenMP
# shellcheck disable=SC2016
expect_true hybrid '.efficiency[1].parallel | near(([$ranks[].outside] | mean) / runtime)'
expect_true hybrid '.efficiency | .[0].parallel - .[1].parallel * .[2].parallel | fabs < 1e-9'
launch mpich 2 tare report --parallel --efficiency --json -o parallel.json hybrid 2>err
cmp report.json parallel.json

tare record -o user --kinds user -- ./gomp 10 10 10 >/dev/null
expect_true user '(.time[0] | has("computation_ns") and .computation_ns == null) and
    (.efficiency[0] | has("parallel") and .parallel == null)'

processor=$(taskset -cp $$ | sed 's/.*[ ,-]//')
tare record -o one-core -- taskset -c "$processor" ./threads spin
expect_true one-core '.placement | length == 3 and all(.binding == "'"$processor"'")'
expect_true one-core '[.placement[] | select(.off_processor_ns > 0.9 * .duration_ns)] | length > 0'
expect_true one-core '[.placement[] | .duration_ns - .off_processor_ns] | add / 3e8 | near(1)'
if [ -e /proc/self/schedstat ]; then
    expect_true one-core '[.placement[].ready_ns] | add > 1e8'
    expect_match err "oversubscribed: [23] threads share processor $processor on "
fi

expect_status 137 tare record -o killed -- ./threads kill
expect_true killed '.placement | any(.binding == null and .off_processor_ns == null)'

for count in 100 400; do
    tare record -o "short-$count" --summary -- ./threads "$count"
    expect_true "short-$count" ".placement | length < 40 and (map(.duration_ns) | add) > $count * 1e5"
done
expect 'threads in a summary of four times as many' "$(column '' threads --table run short-100)" \
    "$(tare report --json short-400 | jq '.run[0].threads')"
