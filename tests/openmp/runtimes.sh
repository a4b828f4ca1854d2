#!/bin/bash
# However a program comes by its OpenMP runtimes, each call reaches the one that it would untraced.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need clang gcc python3
libgomp=$(realpath "$(gcc -print-file-name=libgomp.so.1)")
count() { column "$1( .*)?" calls trace; }

# same COMMAND...: its output is the same traced.
same() {
    "$@" >bare
    expect_status 0 timeout -s KILL 60 tare record -fo trace -- "$@"
    expect "$*" "$(cat bare)" "$(cat out)"
}

# A call that reached another runtime would find a team of one.
cat >work.c <<'END'
#include <omp.h>
#include <stdio.h>
void work(void)
{
    int sum = 0, singles = 0;
#pragma omp parallel num_threads(2)
    {
#pragma omp critical
        sum += omp_get_thread_num() + omp_get_num_threads();
        for (int i = 0; i < 10; i++) {
#pragma omp single
            singles++;
        }
    }
    printf("%d %d\n", sum, singles);
    fflush(stdout);
}
#ifdef EARLY
#include <pthread.h>
static void *run(void *unused) { return work(), unused; }
__attribute__((constructor)) static void early(void)
{
    pthread_t thread;
    EARLY ? work() : (void)(pthread_create(&thread, NULL, run, NULL) || pthread_join(thread, NULL));
}
#endif
END
echo 'void work(void); int main(void) { work(); }' >main.c
cat >load.c <<'END'
#include <dlfcn.h>
int main(int argc, char **argv)
{
    void *libraries[argc];
    for (int i = 1; i < argc; i++) {
        int scope = argv[i][0] == '+' ? RTLD_GLOBAL : RTLD_LOCAL;
        libraries[i] = dlopen(argv[i] + 1, RTLD_LAZY | scope);
        ((void (*)(void))dlsym(libraries[i], "work"))();
    }
    for (int i = 1; i < argc; i++)
        ((void (*)(void))dlsym(libraries[i], "work"))();
}
END
gcc -o load load.c
gcc -g -O2 -fopenmp -fPIC -c work.c

gcc -fopenmp -o rpath main.c work.o -Wl,--disable-new-dtags,-rpath,"$(dirname "$libgomp")"
same ./rpath
expect DT_RPATH '1 2 10' "$(count omp:parallel) $(count omp:critical) $(count omp:single)"

gcc -o on_libomp main.c work.o -l:libomp.so.5
same ./on_libomp
expect 'GCC on libomp' '1 2 10' "$(count 'omp:parallel work') $(count omp:critical) $(count omp:single)"
tare export --format folded trace >out
expect_match out omp:implicit_task
! grep -q 'omp:single.*;' out || fail "a single holds other regions: $(head -c 1000 out)"

# As Python's packages bundle it: a copy under another soname.
python3 -c '
import sys
open("libcopy.so.1", "wb").write(open(sys.argv[1], "rb").read().replace(b"libgomp.so.1\0", b"libcopy.so.1\0"))' "$libgomp"
gcc -shared -o gomp.so work.o -lgomp
gcc -shared -o copy.so work.o ./libcopy.so.1 -Wl,-rpath,"$PWD"
gcc -shared -o gcc_omp.so work.o -l:libomp.so.5
clang -g -O2 -fopenmp -fPIC -shared -o omp.so work.c
gcc -g -fopenmp -fPIC -shared -DEARLY -o early.so work.c
for libraries in -./gomp.so '-./copy.so -./gomp.so' '-./omp.so -./gomp.so -./copy.so' \
    '-./gomp.so -./gcc_omp.so' '-./copy.so +./gomp.so' '+./omp.so -./gomp.so' '+./gomp.so -./omp.so'; do
    read -ra words <<<"$libraries"
    same ./load "${words[@]}"
    expect "$libraries" "$((2 * ${#words[@]})) $((4 * ${#words[@]}))" \
        "$(count omp:parallel) $(count omp:implicit_task)"
done
same ./load -./copy.so -./early.so
expect 'a region in a constructor' 5 "$(count omp:parallel)"

gcc -g -fopenmp -fPIC -shared -DEARLY=0 -Wl,-z,now -o awaits.so work.c
same ./load -./awaits.so
expect 'a region that a constructor waits for' 3 "$(count omp:parallel)"

# A function that ends in a jump to the runtime returns to a caller that has none.
cat >jumps.c <<'END'
#include <omp.h>
#include <stdio.h>
static omp_lock_t locks[2];
static int turn;
void work(void)
{
#ifdef LOCK
    omp_init_lock(&locks[turn]);
    omp_set_lock(&locks[turn++]);
#else
#pragma omp sections
    {
        puts("one");
#pragma omp section
        puts("two");
    }
#endif
}
END
gcc -O2 -fopenmp -fPIC -c jumps.c
gcc -shared -o jumps.so jumps.o -lgomp
gcc -shared -o jumps_copy.so jumps.o ./libcopy.so.1 -Wl,-rpath,"$PWD"
same ./load -./jumps.so -./jumps_copy.so
gcc -O2 -fopenmp -fPIC -shared -DLOCK -o lock.so jumps.c
same ./load -./omp.so -./lock.so
expect 'locks taken by a jump' 2 "$(count omp:lock)"

# A failure of dlopen keeps its text, and a runtime goes with the library that brought it.
cat >again.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
int main(void)
{
    for (int i = 0; i < 2; i++) {
        void *library = dlopen("./jumps.so", RTLD_NOW);
        void (*work)(void) = dlsym(library, "work");
        dlopen("./none.so", RTLD_NOW);
        work();
        puts(dlerror());
        dlclose(library);
        printf("%d\n", !dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD));
        dlopen("./omp.so", RTLD_NOW); /* takes its addresses */
    }
}
END
gcc -o again again.c
same ./again

gcc -shared -o bare.so work.o
gcc -o underlinked main.c ./bare.so -lgomp
same ./underlinked
expect_match err 'regions of ./bare.so are not traced'

mkdir serial
echo 'int GOMP_sections_start(void) { return 2; } int GOMP_sections_next(void) { return 0; }
int puts(const char *); void GOMP_sections_end(void) { puts("stub"); }' |
    gcc -shared -fPIC -x c - -o serial/libgomp.so.1
LD_LIBRARY_PATH=$PWD/serial same ./load -./jumps.so
expect_match out stub

# Programs ask whether there is a runtime, or bring stubs for one.
cat >asks.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
void GOMP_barrier(void) __attribute__((weak));
int omp_test_lock(void *lock);
int main(void)
{
    printf("%d %d %d\n", !GOMP_barrier, !dlsym(RTLD_DEFAULT, "GOMP_parallel"), omp_test_lock(NULL));
}
END
echo 'int omp_test_lock(void *lock) { return 7; }' | gcc -shared -fPIC -x c - -o libstubs.so
gcc -D_GNU_SOURCE -o asks asks.c ./libstubs.so
same ./asks
expect 'no runtime' '1 1 7' "$(cat out)"

cat >tool.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
void GOMP_parallel(void *body, void *data, unsigned threads, unsigned flags)
{
    puts("another tool");
    ((__typeof__(&GOMP_parallel))dlsym(RTLD_NEXT, "GOMP_parallel"))(body, data, threads, flags);
}
END
gcc -D_GNU_SOURCE -shared -fPIC -o tool.so tool.c
LD_PRELOAD=$PWD/tool.so same ./rpath
expect_match out 'another tool'
expect 'beside another tool' 2 "$(count omp:implicit_task)"
