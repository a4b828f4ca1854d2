#!/bin/bash
# Compensation against the truth on small kernels, and its speed on text. TIME_LIMIT is for each.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need clang mpicc.mpich mpirun.mpich python3

build "$CC" kernels "$SOURCE/tests/bench/kernels.c"
build "$CC" kernels.plain -DTARE_DISABLE "$SOURCE/tests/bench/kernels.c"
MPICH_CC=clang build mpicc.mpich dense -fopenmp "$SOURCE/tests/bench/dense.c"
MPICH_CC=clang build mpicc.mpich dense.plain -DTARE_DISABLE -fopenmp "$SOURCE/tests/bench/dense.c"

# The truth is a build without probes, which is quicker than one whose probes are off.
cat >pick <<'END'
#!/bin/sh
[ -z "$TARE_TRACE" ] || exec "./$1" "$2"
exec "./$1.plain" "$2"
END
chmod +x pick
build_benchmark compensation "$SOURCE/tests/bench/compensation.c"
status=0
OMP_PROC_BIND=true python3 -B "$SOURCE/tests/bench/truth.py" kernels || status=1
./compensation || status=1
exit $status
