#!/bin/bash
# GCC's own OpenMP tests, built by GCC and by clang: each that passes bare does the same traced, and
# leaves a whole trace. SUITES=all runs them all, and SUITES_SEED picks another sample.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc g++ gfortran clang clang++ python3 xz
need_built json ompt
archive=$(compgen -G '/usr/src/gcc-12/gcc-12*.tar.xz') || skip 'gcc-12-source is not installed'

folder=$BUILD/libgomp-tests
if [ ! -d "$folder/source" ]; then
    mkdir -p "$folder/part"
    tar -xf "$archive" -C "$folder/part" --strip-components=3 --wildcards \
        'gcc-*/libgomp/testsuite/libgomp.'{c,c++,c-c++-common,fortran}
    mv "$folder/part" "$folder/source"
fi
ulimit -c 0
python3 "$SOURCE/tests/openmp/suite.py" "$folder/source" "$folder/programs"
