#!/bin/bash
# Other people's programs, bare and traced in turns. LULESH names the folder of LLNL's source, and
# NPB that of NPB-CPP's NPB-OMP.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need g++ clang++ python3
[ -n "${LULESH-}" ] || {
    echo "No real program is measured: set LULESH, and perhaps NPB, to the folders of their sources"
    exit 0
}

# Thread 0 waits 2 us in one short loop of each step. The busiest thread is then 1 us above the mean.
cp -r "$LULESH" planted
python3 - <<'END'
source = open("planted/lulesh.cc").read()
line = "      Real_t c1s = Real_t(2.0)/Real_t(3.0) ;\n"
assert source.count(line) == 1, "this is not LULESH 2.0"
delay = "if (i == 0) for (double end = omp_get_wtime() + 2e-6; omp_get_wtime() < end;);"
open("planted/lulesh.cc", "w").write(source.replace(line, delay + line))
END
g++ -O2 -g -DUSE_MPI=0 -finstrument-functions -o lulesh-functions "$LULESH"/lulesh*.cc
[ -z "${NPB-}" ] || cp -r "$NPB" npb
for compiler in g++ clang++; do
    $compiler -O2 -g -fopenmp -DUSE_MPI=0 -o lulesh.$compiler "$LULESH"/lulesh*.cc
    $compiler -O2 -g -fopenmp -DUSE_MPI=0 -o planted.$compiler planted/lulesh*.cc
    for program in ${NPB:+cg.A mg.A bt.W sp.W}; do
        mkdir -p npb/bin
        make -s -C npb clean >log
        make -s -C npb "${program%.*}" CLASS="${program#*.}" CC="$compiler -std=c++14" \
            CFLAGS='-O3 -g -fopenmp -mcmodel=medium' >log 2>&1
        mv "npb/bin/$program" "$program.$compiler"
    done
done
build clang floor.so -shared -fPIC -Wl,--as-needed -DFORKS_ONLY "$SOURCE/tests/bench/peer_tool.c"
OMP_NUM_THREADS=2 OMP_PROC_BIND=true python3 "$SOURCE/tests/bench/programs.py" "${ROUNDS-41}"
