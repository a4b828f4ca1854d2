#!/bin/bash
# The report gives the work and the waits that waits.c has planted, or says that it cannot.
# shellcheck source=tests/support/script.sh disable=SC2016
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc clang jq
need_built json ompt
source=$SOURCE/tests/openmp/waits.c
export OMP_NUM_THREADS=2 KMP_TEAMS_THREAD_LIMIT=4
export OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0 # other tests may have the processors

# Each filter gives a line for each fault. $truth is what the program has printed. A busy machine
# makes work and waits longer, which the program sees. It takes from a planted wait only by stopping
# a thread right before that, so half of a wait is slack.
filters='
def slack: 60e6;
def unworked: 2 * $truth.elapsed - $truth.work;
def least_work: 0.99 * $truth.work;
def most_work: $truth.work + slack;
def within(key; low; high): (select(has(key) | not) | "\(.name) lacks \(key)"),
    (select(.[key] != null and (.[key] < low or .[key] > high)) |
        "\(key) of \(.name) is \(.[key]), not \(low | round) to \(high | round)");
def wait(key; own; other): within(key; [own - slack, 0] | max; unworked - other + slack);
def equal(what; wanted): select(. != wanted) | "\(what): wanted \(wanted), got \(.)";

def has_a_row: .openmp | length > 0 | equal("a row"; true);
def measured: (.openmp + .barriers)[] |
    select(.estimated != 0 or any(.[]; . == null)) | "\(.name) is not measured";

def right_or_marked:
    (.openmp[] | within("work_ns"; 0; most_work)),
    (.barriers[] | within("work_ns"; 0; most_work)),
    (.openmp[] | select(.estimated == 0) |
        within("work_ns"; least_work; infinite),
        wait("barrier_wait_ns"; $truth.barrier; $truth.other),
        wait("other_wait_ns"; $truth.other; $truth.barrier)),
    (.barriers[] | select(.estimated == 0) |
        wait("wait_ns"; if .name | endswith(":" + $line) then $truth.barrier else 0 end; $truth.other));

def right: measured, right_or_marked;

# To the outer team, the primary threads of the inner ones have worked.
def work_in_teams(rows): measured, (.openmp | sort_by(.work_ns) |
    (length | equal("rows"; rows)),
    (last | within("work_ns"; least_work; infinite)),
    (first | within("work_ns"; 0.99 * $truth.primary_work; infinite)),
    (.[] | .rest = .barrier_wait_ns + .other_wait_ns + .runtime_ns |
        within("rest"; 0; 1.01 * .threads * .elapsed_ns - 0.99 * $truth.primary_work)));

# Rounding is all that the rows may lack of the waits in their regions.
def barriers(rows): measured, (.openmp | map(.barrier_wait_ns) | add) as $all | .barriers |
    (length | equal("rows"; rows)),
    ({name: "all barriers", wait_ns: map(.wait_ns) | add} |
        within("wait_ns"; $all - 10; $all + 10), wait("wait_ns"; $truth.barrier; 0));

def all_rounds: .barriers | max_by(.wait_ns).calls | equal("calls"; 4);
def calls(wanted): .openmp[] | select(.estimated == 0) | .calls // wanted | equal("calls"; wanted);
'
line=$(grep -n '/\* planted \*/' "$source" | cut -d: -f1)

# check CASE FILTER RECORD-OPTION...
check() {
    local what="$program $1${3:+ ${*:3}}"
    timeout 60 tare record -fo trace "${@:3}" -- "../$program" "$1" >truth || fail "$what failed"
    tare report --openmp --json trace >tables 2>notices
    [ -s tables ] || fail "$what has no report"
    jq -r --argjson truth "$(cat truth)" --arg line "$line" --arg what "$what" \
        "$filters (has_a_row, $2) | \$what + \": \" + ." tables >>faults
}

check_work() {
    check nested 'work_in_teams(2)'
    check nested_alone 'work_in_teams(2)'
    check league 'work_in_teams(1)'
    check league_of_teams 'work_in_teams(2)'
    check league_with_loop 'work_in_teams(2)'
    check own_region right
    check tasks_at_barriers right
}

check_other_waits() {
    check taskwait_depend right
    check undeferred right
    check doacross right
}

check_barriers() {
    local name
    check join 'barriers(1), all_rounds'
    check join_of_loop 'barriers(1), all_rounds'
    # On libomp, each copy of GCC's region has the line of the statement before it.
    [ "$program" = gcc_on_libomp ] || check join_inlined 'barriers(1), all_rounds'
    for name in explicit_barrier copied_barrier called_barrier static_loop dynamic_loop sections single; do
        check $name 'barriers(2), all_rounds'
    done
    # Each shares its join's row, unless the compiler has made a call of the jump.
    check barriers_before_joins 'barriers(if . == 4 then 4 else 2 end)'
    # The runtimes take two or three barriers for it.
    check copyprivate 'barriers(2)'
}

check_thinning() {
    check many_teams 'right_or_marked, calls(10)' --every 5
    check many_teams 'right_or_marked, calls(10)' --skip 8
    check many_teams 'right_or_marked, calls(10)' --max-calls 2
    check one_team right_or_marked --every 5
    check many_teams right_or_marked --every 5 --thin 'omp:barrier*'
    check many_teams right_or_marked --skip 8 --thin 'omp:lock*'
    check many_teams right_or_marked --max-calls 2 --thin 'omp:implicit_task*'
    check many_teams 'right_or_marked, calls(10)' --every 5 --thin 'omp:parallel*'
    check tasks_at_barriers right_or_marked --skip 2 --thin 'omp:execute*'
    check many_teams right --every 5 --thin own
}

check_pauses() {
    local name
    for name in paused_barrier paused_lock paused_join paused_task paused_start; do
        check $name right_or_marked
    done
    check paused_before right
    check many_teams right_or_marked --kinds omp-parallel,omp-work
    check tasks_at_barriers right_or_marked --kinds omp-parallel,omp-sync
}

build gcc gcc -fopenmp "$source"
build clang clang -fopenmp "$source"
build gcc gcc_on_libomp -fopenmp "$source" -Wl,--as-needed -l:libomp.so.5
readelf -d gcc_on_libomp >needs
! grep -q libgomp needs || fail 'gcc_on_libomp needs libgomp'

# They mostly sleep, so they run side by side.
jobs=()
for program in gcc clang gcc_on_libomp; do
    mkdir $program.run
    (
        cd $program.run
        check_work
        check_other_waits
        check_barriers
        check_thinning
        check_pauses
    ) &
    jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do
    wait "$job" || status=$?
done
cat ./*.run/faults >faults
[ ! -s faults ] || fail "$(wc -l <faults) figures are wrong:"$'\n'"$(cat faults)"
exit $status
