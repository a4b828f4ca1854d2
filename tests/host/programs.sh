#!/bin/bash
# Programs that leave a tool little room: small stacks, sanitizers, their own allocator and hooks.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc g++ clang

build gcc stack -fopenmp -finstrument-functions -Wl,-z,now "$SOURCE/tests/host/stack.c"
for options in '' --no-mmap '--every 2' '--functions run*' '--max-size 100K'; do
    read -ra words <<<"$options"
    expect_status 0 tare record -fo trace "${words[@]}" -- ./stack
    echo "a probe takes $(cat out) bytes of stack with '$options'"
    [ "$(cat out)" -le 1024 ] || fail 'that is more than 1 KiB'
    [ "$(column many calls trace)" -gt 0 ] || fail 'its probes have recorded nothing'
done

echo 'int main(void) { int n = 0;
#pragma omp parallel num_threads(2) reduction(+ : n)
n++; return n != 2; }' >team.c
for compiler in gcc clang; do
    $compiler -g -fsanitize=address -fopenmp -finstrument-functions -o sanitized team.c
    expect_status 0 tare record -fo trace -- ./sanitized
    expect "$compiler's AddressSanitizer" '1 2' \
        "$(cat err; column main calls trace) $(column 'omp:implicit_task.*' calls trace)"
done

cat >threads.c <<'END'
#include <pthread.h>
static void *run(void *result) { return result; }
int main(void)
{
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        pthread_create(&threads[i], NULL, run, NULL);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], NULL);
}
END
gcc -fsanitize=thread -finstrument-functions -o sanitized threads.c
expect_status 0 tare record -fo trace -- ./sanitized
expect "ThreadSanitizer" 8 "$(sed '/POSIX threads are not traced/d' err; column run calls trace)"
clang -fsanitize=thread -fopenmp -o sanitized team.c
TSAN_OPTIONS=ignore_noninstrumented_modules=1 expect_status 0 tare record -fo trace -- ./sanitized
expect_match err 'ThreadSanitizer needs its own'

cat >allocator.cc <<'END'
#include <cstdio>
#include <cstdlib>
#include <mutex>
extern "C" void *__libc_malloc(size_t size);
static std::mutex heap;
static long calls;
namespace pool {
void *take(size_t size) { return calls++, __libc_malloc(size); }
}
extern "C" void *malloc(size_t size) { std::lock_guard<std::mutex> hold(heap); return pool::take(size); }
int main() { void *volatile block = malloc(1); free(block); printf("%ld\n", calls); }
END
g++ -finstrument-functions -o allocator allocator.cc
for options in '' '--functions pool::*'; do
    read -ra words <<<"$options"
    expect_status 0 timeout -s KILL 60 tare record -fo trace "${words[@]}" -- ./allocator
    expect 'calls of malloc' "$(./allocator)" "$(cat out)"
    [ "$(column 'pool::take\(unsigned long\)' calls trace)" -gt 0 ] || fail "$(tare report trace)"
done

echo '#include <stdio.h>
void __cyg_profile_func_enter(void *f, void *c) { puts("in"); }
void __cyg_profile_func_exit(void *f, void *c) { puts("out"); }' | gcc -shared -fPIC -x c - -o libhooks.so
echo 'int main(void) {}' | gcc -finstrument-functions -x c - -x none ./libhooks.so -o hooked
expect_status 0 tare record -fo trace -- ./hooked
expect "the program's own hooks" 'in out 1' "$(xargs <out) $(column main calls trace)"

# Programs bring their own versions of these.
tare record -fo trace -- sh -c './hooked; cat /proc/self/maps' >maps
expect_match maps libtare-gomp
! grep -E 'lib(hwloc|dw|elf|mpi|gomp|omp|stdc\+\+)[.-]' maps || fail 'tare brings those along'
