#!/bin/bash
# Compensation against the truth, on other people's programs. LULESH, NPB, PRK, BOTS and SPLASH name
# the folders of LLNL's LULESH, NPB-CPP's NPB-OMP, the Parallel Research Kernels, the Barcelona
# OpenMP Tasks Suite and Splash-3's codes. The others come from Debian. TIME_LIMIT is for each
# program, and ONLY is a regular expression for those to keep.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
# shellcheck source=utils/setup.sh
. "$SOURCE/utils/setup.sh"
need gcc g++ clang clang++ m4 mpicc.mpich mpicc.openmpi python3
[[ -n ${LULESH-} && -n ${NPB-} && -n ${PRK-} && -n ${BOTS-} && -n ${SPLASH-} ]] || {
    echo "Compensation is not measured on real programs: set LULESH, NPB, PRK, BOTS and SPLASH"
    exit 0
}
with_gcc=-finstrument-functions with_clang=-finstrument-functions-after-inlining

build_from_debian() {
    local archive
    quietly "$scratch/fetch.log" private_apt "$scratch/apt" deb-src source --download-only --tar-only \
        bzip2 gzip lua5.4 netpipe xz-utils
    for archive in apt/*.orig.tar.?z; do
        tar -xf "$archive"
    done
    clang -O2 -g -w $with_clang -o bzip2 \
        bzip2-*/{blocksort,huffman,crctable,randtable,compress,decompress,bzlib,bzip2}.c
    rm lua-*/src/luac.c
    clang -O2 -g -w $with_clang -o lua lua-*/src/*.c -lm
    (cd gzip-*/ && ./configure -q CFLAGS="-O2 -g -w $with_gcc" && make -s -j2 && cp gzip ..)
    (cd xz-*/ && ./configure -q --disable-{shared,nls} CC=clang CFLAGS="-O2 -g -w $with_clang" &&
        make -s -j2 && cp src/xz/xz ..)
    mpicc.openmpi -O2 -g -w -DMPI -o netpipe NetPIPE-*/src/{netpipe,mpi}.c
    cat bzip2-*/*.{c,html,ps} lua-*/src/*.c gzip-*/lib/*.[ch] >text
    head -c 1200K text >short-text
    cat text text >long-text
    echo 'local t = {} for i = 1, 100000 do t[i] = tostring(i * 7919 % 100003) end table.sort(t)' >sort.lua
}

# build_nas PROGRAM COMPILER FLAGS
build_nas() {
    make -s -C npb clean
    make -s -C npb "$1" CLASS=S CC="$2 -std=c++14" CFLAGS="-O3 -g -w -fopenmp -mcmodel=medium ${3-}"
    mv "npb/bin/$1.S" "$1"
}

# build_prk COMPILER KERNEL FLAG...
build_prk() {
    "$1" -O2 -g -w -DMPI -DVERBOSE=0 -DRESTRICT_KEYWORD=0 "${@:3}" -I"$PRK/include" -o "${2#*/}" \
        "$PRK/MPI1/$2.c" "$PRK"/common/{MPI_bail_out,wtime}.c -lm
}

build_others() {
    local compiler
    for compiler in g++ clang++; do
        $compiler -O2 -g -w -fopenmp -DUSE_MPI=0 -o lulesh.$compiler "$LULESH"/lulesh*.cc
    done
    g++ -O2 -g -w -DUSE_MPI=0 $with_gcc -o lulesh-functions "$LULESH"/lulesh*.cc
    cp -r "$NPB" npb
    mkdir -p npb/bin
    build_nas sp g++
    build_nas lu clang++
    build_nas mg clang++
    build_nas bt clang++ $with_clang
    printf '%s\n' 12000 0.015 '6 6 6' >inputsp.data
    printf '%s\n' 600 0.010 '12 12 12' >inputbt.data
    printf '%s\n' 4 '16 16 16' 4000 '0 0 0 0 0 0 0 0' >mg.input
    printf '%s\n' - - '0 100000' - - 5000 - - 0.5 - - 1.2 - - '0 0 0 0 0' - '6 6 6' >inputlu.data
    build_prk mpicc.mpich Synch_p2p/p2p
    build_prk mpicc.mpich Transpose/transpose
    build_prk mpicc.openmpi Stencil/stencil -DDOUBLE=1 -DSTAR=1 -DRADIUS=2 -DLOOPGEN=0
    build_prk mpicc.openmpi Synch_global/global
    gcc -O2 -g -w -fopenmp -DMANUAL_CUTOFF -D{CDATE,CC,LD,CMESSAGE,LDFLAGS,CFLAGS}='""' -o health \
        -I"$BOTS"/{common,omp-tasks/health} "$BOTS"/{common/bots_{main,common},omp-tasks/health/health}.c -lm
    cp "$BOTS/inputs/health/small.input" .
    cp -r "$SPLASH" splash
    make -s -C splash/apps/fmm CC="gcc $with_gcc"
    cp splash/apps/fmm/FMM .
    sed s/16384/24576/ splash/apps/fmm/inputs/input.2.16384 >fmm.input
}

build_from_debian >/dev/null
build_others >/dev/null
export OMP_NUM_THREADS=2 OMP_PROC_BIND=true OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
python3 -B "$SOURCE/tests/bench/truth.py" programs
