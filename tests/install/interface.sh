#!/bin/bash
# What programs are written against: symbols, event names, the header and the package files.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need nm cmake clang modulecmd
need_built fortran mpi ompt sde
pinned=$SOURCE/tests/install/interface

exported() { nm -D --defined-only "$PREFIX/lib/$1.so" | awk '$2 != "A" { print $3 }'; }
exported libtare | grep -v '^tare_.*@@TARE_PRIVATE$' | diff "$pinned/libtare" -
for adapter in fortran functions gomp kokkos kokkos-offer mpi ompt perfflow pthread sde; do
    exported libtare-$adapter | sed 's/^PMPI_/MPI_/' | sort -u
done | diff "$pinned/adapters" -
expect 'what libtare must not link' '' "$(ldd "$PREFIX/lib/libtare.so" | grep -E 'papi|sde|mpi|hwloc|libdw' || true)"

while read -r path text; do
    mkdir -p "sys/${path%/*}"
    printf '%b\n' "$text" >"sys/$path"
done <"$pinned/sysfs"
TARE_SYSFS_ROOT=sys tare list --csv | cut -d, -f1-3 | diff "$pinned/events" -

echo '#include <tare.h>
int main(void) { TARE_SCOPE("a"); return 0; }' >use.c
for compiler in 'gcc -std=c89' 'clang -std=c99' 'g++ -xc++ -std=c++98' 'clang++ -xc++'; do
    for switch in -UTARE_DISABLE -DTARE_DISABLE; do
        $compiler $switch -Wall -Wextra -Werror -pedantic -I"$PREFIX/include" -fsyntax-only use.c
    done
done

printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(use C)' 'find_package(tare 1.0 REQUIRED)' \
    'add_executable(use use.c)' 'target_link_libraries(use tare::tare)' >CMakeLists.txt
# shellcheck disable=SC2016
env -i PATH=/usr/bin:/bin MODULEPATH="$PREFIX/share/modulefiles" bash -ec 'eval "$(modulecmd bash load tare)"
    tare --version; pkg-config --exists tare; cmake -B with-cmake; cmake --build with-cmake' >out
TARE_REPORT=stderr with-cmake/use 2>err
expect_match err '^ +1 .* a$'
