# shellcheck shell=bash
# Sourced by the page's tests: builds what they record, and runs the Python file of the same name.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need chromium mpirun mpicc lmp
need_built json
build "$CC" workload "$SOURCE/tests/traces/workload.c"
build mpicc programs -fopenmp "$SOURCE/tests/page/programs.c" -lm
build_halo
export -f mpi
timeout 900 python3 -B "$SOURCE/tests/page/$(basename "$0" .sh).py" "$@"
