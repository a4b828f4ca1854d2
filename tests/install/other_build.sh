#!/bin/bash
# Parts of this installation meet those of another build. Programs run as before, with one line.
# shellcheck source=tests/mpi/support.sh
. "${SOURCE:?run this through make}/tests/mpi/support.sh"
need gcc clang
need_built components ompt sde
need_namespaces
export OMP_NUM_THREADS=2
hash=$(cut -d'"' -f2 "$BUILD/build-hash.c")

# rebuilt FROM TO: a copy with another hash.
rebuilt() { sed "s/$hash/${hash//?/x}/" "$1" >"$2"; }

# other_libtare FOLDER SYMBOL...: has only those private symbols, so a use of any other is a crash.
other_libtare() {
    mkdir "$1"
    {
        sed '/^TARE_PRIVATE/q' "$SOURCE/src/libtare.map"
        echo global: "$(printf '%s; ' "${@:2}")" 'local: *; };'
    } >map
    $CC -shared -o linked.so -Wl,-soname,libtare.so.1,--version-script=map,--whole-archive \
        "$BUILD"/.libs/lib{timing,record,base}.a -Wl,--no-whole-archive -lsupc++
    rebuilt linked.so "$1/libtare.so.1"
}

# expect_refusal PART PART: the file err has one line that names both, and at most the verdict
# of `tare record` besides.
expect_refusal() {
    expect_match err "^tare: \S*$1\S* and \S*$2\S* come from different builds"
    expect "lines in $(cat err)" 1 "$(grep -Evc "(nothing|only hot code) was recorded" err)"
}

# same COMMAND...: under our `tare record` it has the output that it has alone.
same() {
    "$@" >bare
    expect_status 0 timeout -s KILL 60 tare record -fo trace -- "$@"
    expect "$*" "$(cat bare)" "$(cat out)"
    expect_refusal "$PREFIX/lib/libtare-" "$other/libtare.so.1"
}

mapfile -t permanent < <(sed -n 's/@TARE_PRIVATE//p' "$SOURCE/tests/install/interface/permanent")
other_libtare later "${permanent[@]}"
# Release 1.0 cannot tell its build.
other_libtare released tare_log tare_is_first_rank tare_timing_source
rebuilt "$PREFIX/lib/libtare-counters.so.1" later/libtare-counters.so.1

cat >regions.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
#include <tare.h>
int main(void) {
    TARE_SCOPE("own");
    return dlclose(dlopen("libm.so.6", RTLD_NOW)) || puts("done") < 0;
}
END
# A call that reached another runtime would find a team of one.
cat >team.c <<'END'
#include <omp.h>
int team(void) {
    int sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp critical
    sum += omp_get_thread_num() + omp_get_num_threads();
    return sum;
}
END
cat >loader.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++)
        printf("%d\n", ((int (*)(void))dlsym(dlopen(argv[i], RTLD_NOW), "team"))());
}
END
gcc -fopenmp -fPIC -c team.c
gcc -shared -o on-libgomp.so team.o -fopenmp
clang -shared -o on-libomp.so team.o -fopenmp
echo '#include <stdio.h>
void __cyg_profile_func_enter(void *f, void *c) { puts("in"); }
void __cyg_profile_func_exit(void *f, void *c) { puts("out"); }' | gcc -shared -fPIC -xc - -o libhooks.so

for other in "$PWD"/{later,released}; do
    link=(-I"$PREFIX/include" '-Wl,--no-as-needed' "$other/libtare.so.1" "-Wl,-rpath,$other")
    gcc -finstrument-functions -o regions regions.c ./libhooks.so "${link[@]}"
    same ./regions
    expect 'regions and functions' '1 0' "$(column own calls trace) $(column main calls trace)"

    for compiler in gcc clang; do
        $compiler -O1 -fopenmp -o constructs "$SOURCE/tests/openmp/constructs.c" "${link[@]}"
        same ./constructs
        expect "regions and constructs of $compiler" '1000 0' \
            "$(column cell calls trace) $(column 'omp:.*' calls trace)"
        $compiler -O1 -fopenmp -o cases "$SOURCE/tests/openmp/cases.c" "${link[@]}"
        for case in falling_loop task_data nested league dependence doacross detached taskloop; do
            same ./cases $case
        done
    done
    gcc -o loader loader.c "${link[@]}"
    same ./loader ./on-libgomp.so ./on-libomp.so ./on-libgomp.so

    mpicc.mpich -o ring "$SOURCE/tests/jobs/ring.c" "${link[@]}"
    expect_status 0 launch mpich 2 tare record -fo trace -- ./ring
    expect_refusal "$PREFIX/lib/libtare-" "$other/libtare.so.1"
    # An adapter that is linked, or preloaded by hand, speaks for itself.
    LD_PRELOAD=$PREFIX/lib/libtare-mpi.so.1 expect_status 0 launch mpich 2 ./ring
    expect_refusal libtare-mpi.so.1 "$other/libtare.so.1"
    echo 'void perfflow_weave_before(int, char *, char *, char *, char *, char *);
        int main(void) { perfflow_weave_before(0, "", "f", "", "", "around"); }' |
        gcc -xc - -xnone -o woven "${link[@]}" "$PREFIX/lib/libtare-perfflow.so" -Wl,-rpath,"$PREFIX/lib"
    expect_status 0 ./woven
    expect_refusal libtare-perfflow.so.1 "$other/libtare.so.1"

    # The command itself gets the other libraries, as after `module load`.
    LD_LIBRARY_PATH=$other expect_status 1 tare calibrate -e timing:::clock:wall_ns
    expect_match err "^tare: \S*tare and $other/libtare\S* come from different builds"
    LD_LIBRARY_PATH=$other expect_status 0 tare record -fo trace -- ./regions
    expect_match out '^done'
    expect 'the region' 1 "$(column own calls trace)"
    LD_LIBRARY_PATH=$other expect_status 0 tare stat -o counts -- ./regions
    expect_refusal tare "$other/libtare"
    expect_match out '^done'
done

# A program may depend on its events, so it gets them from any build that has all of the table.
export LD_LIBRARY_PATH=$PWD/later
expect_status 0 papi_command_line timing:::clock:wall_ns
expect_match out 'wall_ns : \s*[1-9]'
expect_status 0 papi_command_line sysfs:::gauge:class/net/lo/mtu
expect_match out 'mtu : \s*[1-9]'
LD_PRELOAD=$PREFIX/lib/libtare-sde.so expect_status 0 papi_command_line sde:::tare::timing:clock:wall_ns
expect_match out 'wall_ns : \s*[1-9]'
mkdir older
echo 'unsigned long tare_timing_source[20] = {sizeof tare_timing_source};' |
    gcc -shared -xc - -o older/libtare.so.1
LD_LIBRARY_PATH=$PWD/older expect_status 0 papi_component_avail
expect_match out "Disabled: $PWD/older/libtare.so.1 is older than the components in \S*papi"
unset LD_LIBRARY_PATH

# with_rebuilt FILE COMMAND...: as if the installation had been replaced in part.
with_rebuilt() {
    rebuilt "$PREFIX/lib/$1" part.so
    expect_status 0 in_new_mounts "mount --bind part.so '$PREFIX/lib/$1'; ip link set lo up" "${@:2}"
}

build gcc constructs -fopenmp "$SOURCE/tests/openmp/constructs.c"
TARE_REPORT=report with_rebuilt tare/line_reader.so tare record -fo trace -- ./constructs
expect_refusal tare/line_reader.so libtare.so.1
expect 'parallel regions' 12 "$(column 'omp:parallel .*' calls trace)"
mpicc.mpich -o ring "$SOURCE/tests/jobs/ring.c"
with_rebuilt libtare-mpi-mpich.so tare record -fo trace -- ./ring
expect_refusal libtare-mpi-mpich.so libtare-mpi.so.1
