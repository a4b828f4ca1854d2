#!/bin/bash
# A traced call takes at most 1 KiB more of the program's stack.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"

# The loader's first look-up of a function would hide what a wrapper takes.
export LD_BIND_NOW=1

# compare FAMILY COMMAND...
compare() {
    launch "$1" 1 "${@:2}" >bare
    launch "$1" 1 tare record --force -o trace -- "${@:2}" >traced
    expect "kinds of call that were measured in $*" 6 "$(paste bare traced | awk '$1 == $3 && $4 > 0' | wc -l)"
    expect "calls that take over 1 KiB more in $*" '' "$(paste bare traced | awk '$4 - $2 > 1024')"
    expect "swaps in $*" 20000 "$(column MPI_Sendrecv calls trace)"
}

for family in openmpi mpich; do
    compile $family stack "$SOURCE/tests/mpi/stack.c"
    compare $family ./stack
done

# Another object starts MPI, so this one's first call, which finds its library, is measured too.
"$CC" -o loader "$SOURCE/tests/mpi/loader.c"
printf '%s\n' '#include <mpi.h>' 'int start(int *c, char ***v) { return MPI_Init(c, v) != 0; }' >start.c
compile mpich start.so -shared -fPIC start.c
compile mpich stack.so -shared -fPIC -DMPI_Init=start "$SOURCE/tests/mpi/stack.c" ./start.so
compare mpich ./loader ./stack.so
