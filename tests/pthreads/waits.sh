#!/bin/bash
# Who has waited for whom, in programs whose waits are known. Each also runs without tare.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need xz

"$BUILD/libtool" --quiet --tag=CC --mode=link "$CC" -D_GNU_SOURCE -I"$SOURCE"/src{,/include} -o edges \
    "$SOURCE/tests/pthreads/edges.c" "$BUILD"/lib{analysis,record,base}.la
build "$CC" waits -Wl,--as-needed "$SOURCE/tests/pthreads/waits.c"

# edges CAUSES [TRACE]: cause, waiter and partner of each such edge.
edges() {
    ./edges "${2:-trace}" | cut -d' ' -f1-3 | sed -En "/^($1) /p" | sort | uniq -c | xargs ||
        echo 'the trace cannot be read'
}

# check CASE CAUSES EDGES
check() {
    ./waits "$1"
    expect_status 0 timeout -s KILL 60 tare record -fo trace -- ./waits "$1"
    expect "edges of $1" "$3" "$(cat err; edges "$2")"
}

check contend '.*' '1 join main waiter 1 mutex waiter main 1 start waiter main'
expect 'the wait by its place' 1 "$(column 'pthread:mutex take_mutex( waits.c:.*|.*\+0x.*)' calls trace)"
check kinds mutex '1 mutex main unknown 5 mutex waiter main'
check timeouts 'mutex|condition|join' '2 condition main none 1 join main none 4 mutex main holder'
check readers mutex '1 mutex writer main'
check signals condition '1 condition first main 1 condition second main 1 condition third main'
check meeting barrier '1 barrier first main 1 barrier main main 1 barrier second main'
check cancellation 'condition|join' '1 condition cancelled none 1 join main cancelled 1 join main leaver'
expect 'waits that a cancellation has left open' 0 "$(column 'pthread:.*' unfinished trace)"
check handler mutex '2 mutex waiter main'
check processes mutex '1 mutex main unknown 2 mutex waiter main'
check robust start '1 start holder main'
expect_status 137 tare record -fo trace -- ./waits killed
expect 'a wait that never ends' 1 "$(./edges trace | grep -c '^condition waiter unknown 0 ')"

tare record -fo trace -- ./waits free_locks 2>err
expect_match err '(nothing|only hot code) was recorded'
tare record -fo trace -- ./waits free_locks_with_threads
expect 'regions of free locks' 0 "$(column '.*' calls trace)"
[ "$(tare report trace | awk 'NR == 3 { print $5 }')" -lt 20 ] || fail "$(tare report trace)"

build "$CXX" standard -Wl,--as-needed "$SOURCE/tests/pthreads/standard.cc"
tare record -fo trace -- ./standard
expect 'edges of C++' 'condition join mutex start' "$(./edges trace | grep -Ev ' (none|unknown) ' | cut -d' ' -f1 | sort -u | xargs)"
expect 'a join by its place' 1 "$(column 'pthread:join produce .*' calls trace)"

tare record -fo trace --no-pthreads -- ./waits contend 2>err
expect_match err '(nothing|only hot code) was recorded'
tare record -fo trace --kinds mpi -- ./waits contend
expect 'another kind' '' "$(edges '.*')"
for options in '--kinds pthreads' --summary --no-mmap; do
    read -ra words <<<"$options"
    tare record -fo trace "${words[@]}" -- ./waits timeouts
    expect "waits with $options" 8 "$(column 'pthread:.*' calls trace)"
done
tare record -fo trace --budget 1% -- ./waits frequent
[ "$(column 'pthread:.*' calls trace)" -lt 100000 ] || fail 'the budget has left every wait in'
expect_match report.err 'pthread:condition'

seq 300000 >numbers
xz -0 -T2 --block-size=100K <numbers >bare.xz
tare record -fo trace -- xz -0 -T2 --block-size=100K <numbers | cmp - bare.xz
./edges trace >out
expect_match out '^condition xz xz [1-9]'
tare compensate -o compensated trace >out
expect 'waits after compensation' "$(./edges trace | wc -l)" "$(./edges compensated | wc -l)"
for format in ctf paje folded; do
    tare export --format $format -o exported.$format trace
done
for file in exported.ctf exported.paje exported.folded; do
    grep -rq pthread:condition $file || fail "$file lacks the waits"
done
