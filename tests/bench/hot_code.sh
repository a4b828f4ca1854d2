#!/bin/bash
# The hottest functions of other people's programs, by tare and by perf in the same run: Debian's
# LAMMPS and GROMACS, and the source of LULESH in the folder that LULESH names.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need perf python3 readelf c++filt
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_NUM_THREADS=2
status=0

# compare TITLE COMMAND...
compare() {
    printf '\n%s\n' "$1"
    rm -rf trace
    perf record -q -N -e cpu-clock -F 1000 -o perf.data -- tare record -o trace -- "${@:2}" >log 2>&1
    python3 "$SOURCE/tests/bench/hot_code.py" trace perf.data || status=1
}

if command -v lmp >/dev/null && [ -d /usr/share/lammps/examples ]; then
    sed 's/^run.*/run 10000/' /usr/share/lammps/examples/melt/in.melt >in.melt
    OMP_NUM_THREADS=1 compare 'LAMMPS, melt, 2 ranks' mpirun -n 2 lmp -in in.melt -log none
fi
if command -v gmx >/dev/null; then
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' >water.top
    printf '%s\n' 'nsteps = 4000' 'dt = 0.001' 'coulombtype = PME' 'tcoupl = v-rescale' \
        'tc-grps = System' 'tau-t = 0.1' 'ref-t = 300' >water.mdp
    gmx solvate -box 4 -p water.top -o water.gro >log 2>&1
    gmx grompp -f water.mdp -c water.gro -p water.top -o water.tpr -maxwarn 2 >log 2>&1
    compare 'GROMACS, water, 2 threads' gmx mdrun -s water.tpr -ntmpi 1 -ntomp 2
fi
for compiler in ${LULESH:+g++ clang++}; do
    $compiler -O2 -g -fopenmp -DUSE_MPI=0 -o lulesh "$LULESH"/lulesh*.cc
    compare "LULESH by $compiler, size 30, 2 threads" ./lulesh -s 30 -i 300
done
exit $status
