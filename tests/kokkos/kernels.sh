#!/bin/bash
# An unmodified Kokkos program, alone and with tools of its own.
# shellcheck source=tests/kokkos/support.sh
. "${SOURCE:?run this through make}/tests/kokkos/support.sh"
need jq
need_built json
export OMP_NUM_THREADS=2 OMP_PROC_BIND=false

$CXX -fopenmp -o kernels "$SOURCE/tests/kokkos/kernels.cc" "${kokkos_flags[@]}"

# undisturbed COMMAND...: leaves the trace, and tare's own lines in the file notices.
undisturbed() {
    "$@" >bare.out 2>bare.err
    expect_status 0 tare record -fo trace --no-sample -- "$@"
    diff bare.out out
    sed '/^tare: /d' err | diff bare.err -
    sed -n '/^tare: /p' err >notices
}

undisturbed ./kernels
expect notices '' "$(cat notices)"
fields tree '(.path | join(";")), .calls' trace >paths
diff - <(grep -Ev 'Kokkos::|omp:|pthread' paths) <<'END'
solver::Smooth 1
solver::Smooth/solver::Fine 1
step 1
step;1D 1
step;deep_copy(to, from) 1
step;fill 3
step;sum 1
threads 1
tries 1
tries;throws 1
END
expect_match paths '^Kokkos::View::initialization \[from\].* 1$'
expect_match paths '^threads;omp:parallel [^;]* 1$'
expect unfinished throws "$(fields regions 'select(.unfinished > 0).name' trace | xargs)"
expect sections 'section 2' "$(fields spans '.name, .calls' trace)"
expect marks mark "$(fields points .name trace)"

tare compensate trace -o compensated >out 2>err
expect 'compensated calls' 3 "$(column fill calls compensated)"
(($(column step total_ns compensated) < $(column step total_ns trace))) || fail 'no cost was taken off'

tare record -fo trace --summary -- ./kernels >out
expect 'in a summary' 3 "$(column fill calls trace)"
tare record -fo trace --no-kokkos -- ./kernels >out
expect 'without the adapter' 0 "$(column fill calls trace)"
TARE_REPORT=stderr KOKKOS_PROFILE_LIBRARY=$PREFIX/lib/libtare-kokkos.so expect_status 0 ./kernels
expect_match err '^ +3 .* fill$'
undisturbed env KOKKOS_PROFILE_LIBRARY="$PREFIX/lib/libtare-kokkos.so" ./kernels
expect 'named by hand' '3 ' "$(column fill calls trace) $(cat notices)"

echo '#include <stdio.h>
void kokkosp_push_profile_region(const char *name) { puts(name); }' | $CC -shared -fPIC -xc - -o own.so
keeps_own_tool() {
    undisturbed "$@"
    expect_match out '^step$'
    expect notices 'tare: Kokkos is not traced: it takes one tool, and the program has its own' "$(cat notices)"
}
keeps_own_tool env KOKKOS_PROFILE_LIBRARY=./own.so ./kernels
keeps_own_tool ./kernels --kokkos-tools-library=./own.so
keeps_own_tool ./kernels callbacks
undisturbed ./kernels setting
expect_match out '^step$'
undisturbed ./kernels late-callback
expect 'beside a later callback' '1 0 ' "$(column sum calls trace) $(column step unfinished trace) $(cat notices)"
