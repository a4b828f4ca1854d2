#!/bin/bash
# MPICH's own tests, from Debian's source: each that passes bare passes traced, with a whole trace.
# SUITES=all runs them all, SUITES_SEED picks another sample, and SUITES_ONLY is a regular expression
# for the programs to keep.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=utils/setup.sh
. "$SOURCE/utils/setup.sh"
need mpicc.mpich mpirun.mpich python3 xz
need_built json mpi-mpich

folder=$BUILD/mpich-tests
if [ ! -d "$folder/source" ]; then
    has_apt || skip "MPICH's source comes from Debian"
    quietly "$scratch/fetch.log" private_apt "$scratch/apt" deb-src source --download-only mpich
    mkdir -p "$folder/part"
    tar -xf apt/mpich_*.orig.tar.* -C "$folder/part" --strip-components=3 --wildcards \
        'mpich*/test/mpi/'{coll,comm,dtpools,include,init,maint,part,pt2pt,threads,util}
    mv "$folder/part" "$folder/source"
fi
"$CC" -O2 -D_GNU_SOURCE -shared -fPIC -o yield.so "$SOURCE/tests/mpi/yield.c"
ulimit -c 0
LD_PRELOAD=$PWD/yield.so python3 "$SOURCE/tests/mpi/suite.py" "$folder/source" "$folder/programs"
