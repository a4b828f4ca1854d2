#!/bin/bash
# Programs that are particular about their threads: allocators, sanitizers and old binaries.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc clang
flags=(-O2 -g -D_GNU_SOURCE -pthread)

# A library that another one needs starts before libtare.
gcc "${flags[@]}" -shared -fPIC -o liballocator.so "$SOURCE/tests/pthreads/allocator.c"
echo 'long fork_during_wait(void); long run(void) { return fork_during_wait(); }' |
    gcc -shared -fPIC -xc - -xnone "$PWD/liballocator.so" -o libuser.so
echo '#include <stdio.h>
long run(void); int main(void) { printf("%ld", run()); }' | gcc -xc - -xnone ./libuser.so -o forker
expect_status 0 timeout -s KILL 30 tare record -fo trace -- ./forker
expect 'calls of malloc' "$(./forker)" "$(cat out)"
[ "$(column 'pthread:mutex hold_across_fork .*' calls trace)" = 1 ] || fail "$(tare report trace)"

cat >faults.c <<'END'
#include <pthread.h>
#include <unistd.h>
static pthread_mutex_t a = PTHREAD_MUTEX_INITIALIZER, b = PTHREAD_MUTEX_INITIALIZER;
int guarded, unguarded;
static void *run(void *unused)
{
    unguarded++;
    pthread_mutex_lock(&a), pthread_mutex_lock(&b);
    guarded++;
    pthread_mutex_unlock(&b), pthread_mutex_unlock(&a);
    return unused;
}
int main(void)
{
    pthread_t thread;
    pthread_mutex_lock(&b), pthread_mutex_lock(&a);
    pthread_create(&thread, NULL, run, NULL);
    usleep(20000);
    unguarded++, guarded++;
    pthread_mutex_unlock(&a), pthread_mutex_unlock(&b);
    return pthread_join(thread, NULL);
}
END
export TSAN_OPTIONS=symbolize=0
for compiler in gcc clang; do
    $compiler -fsanitize=thread -o faults faults.c
    expect_status 66 tare record -fo trace -- ./faults
    expect "findings of $compiler's ThreadSanitizer" 'data lock-order-inversion' \
        "$(awk '/^WARNING/ { print $3 }' err | sort | xargs)"
    expect "our frames in them" '' "$(grep 'libtare' err || true)"

    $compiler "${flags[@]}" -fsanitize=address -o waits "$SOURCE/tests/pthreads/waits.c"
    ASAN_OPTIONS=detect_leaks=0 expect_status 0 tare record -fo trace -- ./waits contend
    expect "$compiler's AddressSanitizer" '1 1' \
        "$(cat err; column 'pthread:mutex.*' calls trace) $(column 'pthread:join.*' calls trace)"
done

[ "$(uname -m)" = x86_64 ] || exit 0
# The older condition variable is one pointer, so the newer functions would write beyond it.
cat >old.c <<'END'
#include <errno.h>
#include <time.h>
int pthread_cond_init(void *, void *), pthread_cond_destroy(void *), pthread_cond_signal(void *),
    pthread_cond_timedwait(void *, void *, struct timespec *), pthread_mutex_lock(void *);
#ifdef VERSIONED
#define OLD(name) __asm__(".symver pthread_cond_" #name ", pthread_cond_" #name "@GLIBC_2.2.5");
OLD(init) OLD(destroy) OLD(signal) OLD(timedwait)
#endif
int run(void)
{
    static long words[8], mutex[8];
    int failed = pthread_cond_init(words, 0) || pthread_mutex_lock(mutex) ||
                 pthread_cond_timedwait(words, mutex, &(struct timespec){1, 0}) != ETIMEDOUT ||
                 pthread_cond_signal(words) || pthread_cond_destroy(words);
    for (int i = 1; i < 8; i++)
        failed |= words[i] != 0;
    return failed;
}
END
for option in -DVERSIONED -nostdlib; do
    gcc -shared -fPIC $option -o libold.so old.c
    echo 'int run(void); int main(void) { return run(); }' | gcc -xc - -xnone ./libold.so -o old
    ./old
    expect_status 0 tare record -fo trace -- ./old
done
