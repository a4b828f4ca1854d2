#!/bin/bash
# Names come through inlined frames and from any kind of debug file, and are llvm-symbolizer's.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need g++ clang++ llvm-symbolizer objcopy objdump dwz python3
need_built gomp ompt
need_namespaces
[ -d /usr/lib/debug ] || skip 'there is no /usr/lib/debug to mount over; libc6-dbg brings it'
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
cp "$SOURCE/tests/names/grid.cc" .
"$CC" -D_GNU_SOURCE -DHAVE_DEMANGLE -I"$SOURCE/src" -o places "$SOURCE/tests/names/places.c" \
    "$SOURCE"/src/symbols/*.c "$SOURCE"/src/base/{arena,array,globs,printable,sort}.c -ldw -lelf -lsupc++

# constructs: the names of parallel regions and loops in a report on the standard input.
constructs() {
    grep -Eo 'omp:(parallel|loop) (.* )?[^ ]+(:[0-9]+|\+0x[0-9a-f]+)' | sort -u
}

# record PROGRAM: leaves its constructs in the file stored. The program itself must find the same.
record() {
    rm -f own
    TARE_REPORT=own tare record -fo own.trace -- "$1" >/dev/null
    tare record -fo trace -- "$1" >/dev/null
    tare report --flat trace | constructs >stored
    expect "the names in $1 itself" "$(cat stored)" "$(constructs <own)"
}

# sampled PROGRAM: each distinct name of its instructions.
sampled() {
    objdump -d "$1" | sed -n 's/^ *\([0-9a-f]*\):.*/\1/p' | ./places "$1" | sort -u
}

for compiler in g++ clang++; do
    $compiler -g -O2 -fopenmp -o "$compiler" grid.cc
    tare record -fo unnamed -- sh -c "./$compiler >/dev/null; mv $compiler away"
    mv away "$compiler"
    python3 "$SOURCE/tests/names/symbolizer.py" regions "$compiler" unnamed
    python3 "$SOURCE/tests/names/symbolizer.py" places "$compiler" ./places

    record "./$compiler"
    cp stored "$compiler.constructs"
    sampled "$compiler" >"$compiler.places"
    for function in 'relax\(Grid&, int\)' 'double total<double>\(Grid const&, int\)' 'long total<long>\(Grid const&, int\)'; do
        expect_match "$compiler.constructs" "^omp:parallel $function grid.cc:(21|30)$"
        expect_match "$compiler.constructs" "^omp:loop $function grid.cc:"
    done
    expect_match "$compiler.places" '^relax\(Grid&, int\) \[clone \..*omp.*\]	Grid::weight	grid.cc	13$'
    expect "$compiler's bodies of the template" 2 "$(grep -Ec '^(\w+ )?total\b.*	Grid::weight	grid.cc	13$' "$compiler.places")"
    expect_match "$compiler.places" '^main	step > relax	grid.cc	21$'
    expect_match "$compiler.places" '^printf@plt			$'
done
expect "instances named, though clang's bodies do not tell theirs" 0 "$(grep -c '^[^	]*total<.*clone' clang++.places || true)"

# expect_same_names PROGRAM: as in the build that has everything in one file.
expect_same_names() {
    record "./$1"
    expect "constructs of $1" "$(cat g++.constructs)" "$(cat stored)"
    expect "places of $1" "$(grep "^[^+]*grid.cc" g++.places)" "$(sampled "$1" | grep "^[^+]*grid.cc")"
}

# split_off PROGRAM DEBUG-FILE
split_off() {
    objcopy --only-keep-debug --compress-debug-sections "$1" "$2"
    objcopy --strip-all --add-gnu-debuglink="$2" "$1"
}

cp g++ linked
split_off linked linked.debug
expect_same_names linked
mkdir .debug
mv linked.debug .debug
expect_same_names linked

id=$(readelf -n linked | sed -n 's/.*Build ID: //p')
for path in "${PWD#/}/linked.debug" ".build-id/${id:0:2}/${id:2}.debug"; do
    rm -rf system
    install -D .debug/linked.debug "system/$path"
    in_new_mounts 'mount --bind system /usr/lib/debug; mount -t tmpfs none .debug' \
        tare record -fo trace -- "$PWD/linked" >/dev/null
    expect "constructs by $path" "$(cat g++.constructs)" "$(tare report --flat trace | constructs)"
done

# Without a build id, the checksum tells. The debug file of another build is never used.
objcopy --remove-section .note.gnu.build-id g++ plain
split_off plain plain.debug
expect_same_names plain
echo >>plain.debug
objcopy --only-keep-debug clang++ .debug/linked.debug
for program in plain linked; do
    record ./$program
    expect_match stored "^omp:parallel $program\+0x"
    expect "lines of $program" '' "$(grep grid.cc stored)"
done

# With no symbols, each function still has one name.
main=$(nm g++ | sed -n 's/^0*\(.*\) T main$/\1/p')
expect 'a stripped function' "linked+0x$main" \
    "$(printf '%x\n' $((0x$main)) $((0x$main + 100)) | ./places linked | cut -f1 | uniq)"

cp g++ shrunk
cp g++ twin
dwz -m common.debug -M common.debug shrunk twin
expect_same_names shrunk

g++ -g -gsplit-dwarf -O2 -fopenmp -o split grid.cc
expect_same_names split

# Two libraries come to lie at one address, and each is unloaded before the end.
for name in first second; do
    echo "static inline __attribute__((always_inline)) void $name(volatile int *count) {
#pragma omp parallel
    ++*count;
}
int work(void) { int count = 0; $name(&count); return count; }" >$name.c
    clang -g -O2 -fopenmp -shared -fPIC -o $name.so $name.c
done
clang -fopenmp -x c -o load - <<'END'
#include <dlfcn.h>
int main(void)
{
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(i % 2 ? "./second.so" : "./first.so", RTLD_NOW);
        ((int (*)(void))dlsym(library, "work"))();
        dlclose(library);
    }
}
END
tare record -fo trace -- ./load
rm first.so second.so
expect 'unloaded libraries' '2 1' \
    "$(column 'omp:parallel first first.c:2' calls trace) $(column 'omp:parallel second second.c:2' calls trace)"
