#!/bin/bash
# Programs that were built against release 1.0 do the same on today's libraries, with no rebuild.
# shellcheck source=tests/release/support.sh
. "${SOURCE:?run this through make}/tests/release/support.sh"
need "$CXX" "$FC" clang cmake mpicc mpirun
need_built fortran mpi-openmpi ompt sde
need_namespaces
tests=$released_source/tests

cat >regions.f90 <<'EOF'
program regions
  use tare
  use, intrinsic :: iso_c_binding
  integer(c_int32_t) :: handle
  integer(c_int64_t) :: id
  handle = tare_region("inner   ")
  id = tare_span_id()
  call tare_begin("outer")
  call tare_span_begin("span", id)
  do i = 1, 5
    if (i == 5) call tare_pause()
    call tare_begin(handle)
    call tare_end(handle)
  end do
  call tare_resume()
  call tare_mark("mark")
  call tare_value("value", 1.5d0)
  call tare_span_end("span", id)
  call tare_end("outer")
end program
EOF
cat >woven.c <<'EOF'
typedef void weave(int, const char *, const char *, const char *, const char *, const char *);
weave perfflow_weave_before, perfflow_weave_after;
int main(void) {
    perfflow_weave_before(0, "woven.c", "woven", "", "NA", "around");
    perfflow_weave_after(0, "woven.c", "woven", "", "NA", "around");
}
EOF
cat >events.c <<'EOF'
#include <papi.h>
#include <stdio.h>
#include <tare.h>
int main(int argc, char **argv) {
    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT) return 1;
    for (int i = 1; i < argc; i++) {
        int set = PAPI_NULL;
        long long value;
        if (PAPI_create_eventset(&set) || PAPI_add_named_event(set, argv[i]) || PAPI_start(set)) return 1;
        for (int step = 0; step < 5; step++) { TARE_SCOPE("step"); }
        if (PAPI_stop(set, &value)) return 1;
        printf("%s %lld\n", argv[i], value);
    }
}
EOF
cat >team.c <<'EOF'
int main(void) {
    for (int step = 0; step < 3; step++) {
#pragma omp parallel
        {
#pragma omp barrier
        }
    }
}
EOF
echo 'int in_library(int number) { return number + 1; }' >library.c
printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(use C)' 'find_package(tare 1.0 REQUIRED)' \
    "add_executable(workload $tests/traces/workload.c)" 'target_link_libraries(workload tare::tare pthread)' \
    'target_compile_definitions(workload PRIVATE _GNU_SOURCE)' >CMakeLists.txt

build_programs() {
    local keep=-Wl,--no-as-needed
    build "$CC" workload "$tests/traces/workload.c"
    build "$CC" life "$tests/regions/life.c"
    $CC -shared -fPIC -finstrument-functions -o libown.so library.c
    build "$CXX" functions -finstrument-functions "$tests/regions/names.cc" ./libown.so -ltare-functions
    build "$FC" fortran regions.f90 -ltare-fortran
    build "$CC" woven woven.c -ltare-perfflow
    build_with_papi counters "$tests/examples/counters.c"
    build_with_papi events events.c
    # This one keeps the components of release 1.0, whatever is installed.
    build "$CC" static events.c "$released/lib/libpapi.a" -lpfm -lsde
    build_with_papi sde events.c $keep -ltare-sde
    build clang team -fopenmp team.c $keep -ltare-ompt
    build "mpicc $keep -L$released/lib -ltare-mpi" ranks "$tests/mpi/calls.c"
    cmake -B cmake -DCMAKE_PREFIX_PATH="$released" >cmake.log
    cmake --build cmake >cmake.log
}
with "$released" build_programs

# Prints what each program prints and has traced. It runs in a network of its own, where nothing else sends.
cat >run <<'EOF'
#!/bin/bash
set -euo pipefail
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
traced() {
    local status=0
    rm -rf trace
    TARE_TRACE=trace "$@" 2>&1 || status=$?
    echo "$* exits with $status"
    # The number of polls is a matter of time, and the places of OpenMP's constructs have become more exact.
    LD_LIBRARY_PATH= tare report --flat --traffic --json trace 2>report.err | jq -r '
        ([.regions[], .spans[]? | select(.name | test("^MPI_(Test|Iprobe|Improbe|Waitsome)") | not)] |
            map(.name |= sub("^(?<construct>omp:\\w+) .*"; .construct)) | group_by(.name)[] |
            "\(.[0].name | @json) \(map(.calls) | add) \(map(.unfinished) | add)"),
        (.traffic[]? | [.[]][:4] | join(" "))'
}
traced ./workload mixed
traced cmake/workload pairs 7
traced ./life
traced ./functions
traced ./fortran
traced ./woven
traced ./team
./counters
events=(timing:::region:step:calls sysfs:::gauge:class/net/lo/mtu sysfs:::net:lo:rx_bytes:status)
traced ./events "${events[@]}"
traced ./static "${events[@]}"
TARE_SDE_EVENTS=sde:::tare::sysfs:gauge:class/net/lo/mtu \
    traced ./sde sde:::tare::timing:region:step:calls sde:::tare::sysfs:gauge:class/net/lo/mtu
traced timeout 120 mpirun --oversubscribe -n 2 ./ranks
EOF
chmod +x run

in_new_network ./run >on-1.0
for line in '"pair" 120 0' '"pair" 7 0' '"warm" 1000001 0' '"solver::step\(int\)" 3 0' '"inner" 4 0' '"woven" 1 0' \
    '"omp:parallel" 3 0' 'lo sent 1000000 bytes in 1000 packets' '0 1 54 512'; do
    expect_match on-1.0 "^$line\$"
done
expect "regions read through PAPI" 3 "$(grep -c 'region:step:calls 5$' on-1.0)"

LD_LIBRARY_PATH=$PREFIX/lib ldd ./workload ./events >out
expect 'libraries of release 1.0 despite LD_LIBRARY_PATH' '' "$(grep "$released" out || true)"
LD_LIBRARY_PATH=$PREFIX/lib in_new_network ./run | diff on-1.0 - || fail 'through LD_LIBRARY_PATH'

# As after `make install` into the same prefix, the files that only release 1.0 has are still there.
cp -a "$released" replaced
cp -a --remove-destination "$PREFIX/." replaced
in_new_network sh -ec "mount --bind replaced '$released'; ./run" | diff on-1.0 - || fail 'in the same prefix'

tare record -o mixed -- ./workload pairs 9 2>err
expect "calls on the libtare of release 1.0, under today's command" 9 "$(column pair calls mixed)"
