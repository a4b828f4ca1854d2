#!/bin/bash
# The installed manual's tutorial and examples, with its own commands.
# tarball.sh runs this again, on an installation outside the source tree.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need mandoc cmake gfortran c++ mpicc mpirun jq pj_dump
need_built components mpi fortran python json
[ -e /usr/include/trilinos/Kokkos_Core.hpp ] || skip 'Kokkos is not installed'
/usr/bin/python3 -c 'import pandas' || skip 'pandas is not installed'

# follow PAGE: runs its commands, checks the output that it shows, and leaves theirs in out.
follow() {
    mandoc -Thtml "$PREFIX/share/man/$1" >page.html
    expect_status 0 env -i PATH="$PREFIX/bin:/usr/bin:/bin" PKG_CONFIG_PATH="$PKG_CONFIG_PATH" \
        PYTHONDONTWRITEBYTECODE=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 \
        OMPI_MCA_rmaps_base_oversubscribe=1 python3 "$SOURCE/tests/install/follow.py" <page.html
}

follow man7/tare-tutorial.7
expect_match out '^lo sent [1-9][0-9]{6,} bytes'
expect_match out 'PAPI counts 100000 steps in [1-9]'
expect 'the first cause, among ranks and among threads' $'spectrum\nspectrum' \
    "$(awk '/^Causes of waiting/ { getline; getline; print $NF }' out)"
expect 'different results of the job' 1 "$(grep '^amplitude ' out | sort -u | wc -l)"

# CPU time does not grow with the machine's load, and the mended job makes one call in twenty.
tare diff --json before after >diff.json
expect 'the CPU time of the bottleneck has fallen to under a quarter' true \
    "$(jq '.changes[] | select(.name == "spectrum") | .change_ns < -0.75 * .a_ns' diff.json)"
traced=$(column solve total_ns fine)
compensated=$(column solve total_ns fine.untraced)
((0 < compensated && compensated < traced)) || fail "compensation made $compensated ns of $traced"

# Each of these needs only what the tutorial has left.
for command in list stat record report diff export top ctl calibrate compensate; do
    follow "man1/tare-$command.1"
done

follow man3/tare-python.3
expect_match out ' parse +region +8 '
expect_match out ' fetch +span +8 '

follow man7/tare-kokkos.7
expect_match out '^ +1 .*s  solve$'
expect_match out '^ +10 .*s    axpy$'

follow man3/tare.3
expect 'with pkg-config' 10 "$(column sweep calls relax.trace)"
expect_match out '^ +10 .* sweep$'
expect 'libraries from elsewhere' '' "$(ldd relax build/relax | grep libtare | grep -v "=> $PREFIX/" || true)"
