#!/bin/bash
# tare diff on builds whose lines have moved, on summaries, and on bad input.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need jq
need_built json gomp

# write_loops CALLS:MICROSECONDS...: one function with a parallel region for each.
write_loops() {
    printf '#include <unistd.h>\nint main(void)\n{\n'
    for loop; do
        printf 'for (volatile int i = 0; i < %d; i++)\n#pragma omp parallel\nusleep(%d);\n' \
            "${loop%:*}" "${loop#*:}"
    done
    echo '}'
}
mkdir old new
write_loops 1:1000 2:1000 3:1000 >old/loops.c
write_loops 7:1000 1:1000 2:250000 3:1000 >new/loops.c
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
for side in old new; do
    "$CC" -O1 -g -fopenmp -o $side/$side $side/loops.c
    strip -o $side/stripped-$side $side/$side
    tare record -o $side.trace -- $side/$side 2>err
    tare record -o $side.stripped -- $side/stripped-$side 2>err
done

parallel='[.changes[] | select(.name | startswith("omp:parallel"))]'
for form in trace stripped; do
    expect_status 0 tare diff --json old.$form new.$form
    expect "calls of $form" '[[null,7],[1,1],[2,2],[3,3]]' \
        "$(jq -c "$parallel | map([.a_calls, .b_calls]) | sort" out)"
    expect "largest of $form" '[2,"slower",true]' \
        "$(jq -c "${parallel}[0] | [.b_calls, .verdict, .a_name != null and .name != .a_name]" out)"
done
expect_status 1 tare diff --fail-above 100% --top 1 old.trace new.trace
expect_match err 'slower by more than 100%.*: the run$'
expect_match out 'more rows$'
expect_status 0 tare diff --fail-above 0 new.trace new.trace
expect_status 0 tare diff --csv --sort name --top 1 old.trace new.trace
expect rows '3 duration' "$(wc -l <out) $(sed -n '2s/,.*//p' out)"

mkdir repeats
for run in 1 2; do
    OMP_NUM_THREADS=3 tare record --summary -o repeats/$run -- old/old 2>err
done
expect_status 0 tare diff old.trace repeats
expect_match out 'B is repeats \(2 runs\)'
expect_match out 'omp:parallel main'
expect_match err 'differ in their threads'
expect_match err 'repeats/1 has only a summary'

truncate -s 5000 repeats/2/*.tare
expect_status 1 tare diff old.trace repeats
expect_match out duration
expect_match err 'repeats/2 is incomplete.*truncated'

# An unmodified serial program has only its duration and its functions.
cat >serial.c <<'END'
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#define SPIN(name)                                                                                 \
    static void name(long ms)                                                                      \
    {                                                                                              \
        for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)                 \
            for (volatile int i = 0; i < 100000; i++)                                              \
                ;                                                                                  \
    }
SPIN(steady)
SPIN(varied)
int main(int argc, char **argv)
{
    steady(100);
    varied(atol(argv[1]));
    return argc > 2 ? raise(SIGKILL) : 0;
}
END
"$CC" -g -o serial serial.c
tare record --sample -o short -- ./serial 50 2>err
tare record --sample -o long -- ./serial 600 2>err
expect_status 0 tare diff --json short long
expect functions '["varied","function","slower",true,true]' "$(jq -c \
    '.run[0] as $run | .changes[0] | [.name, .kind, .verdict, .margin_ns > 0, $run.b_ns > 6e8]' out)"
expect_status 137 tare record --sample -o killed -- ./serial 50 kill
expect_status 1 tare diff long killed
expect_match err 'killed is incomplete.*killed'
tare record --no-sample -o empty -- ./serial 0 2>err
expect_status 0 tare diff short empty
expect_match out 'faster +duration'
expect notice 'tare: the runs were recorded differently: unlike empty, short has samples of its code, so functions are not compared' "$(cat err)"
rm empty/*.code
expect_status 1 tare diff short empty
expect_match out 'not measured'
expect_match err 'empty is incomplete.*nothing was recorded'
truncate -s 600 long/*.code
expect_status 1 tare diff short long
expect_match err 'samples of its code are missing'

expect_status 1 tare diff old.trace nowhere
expect_match err nowhere
expect_status 1 tare diff old new
expect_match err 'old holds no trace'
expect_status 64 tare diff old.trace
expect_status 64 tare diff --sort nothing old.trace new.trace
for limit in '' -1 nan 5x; do
    expect_status 64 tare diff --fail-above "$limit" old.trace new.trace
done
