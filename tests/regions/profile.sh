#!/bin/bash
# TARE_REPORT, and the life of a program from its constructors to its exit.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need strace nm
build "$CC" life "$SOURCE/tests/regions/life.c"

expect_status 7 ./life
expect 'what a plain run prints' '' "$(cat out err)"
for clock in '' monotonic; do
    TARE_CLOCK=$clock TARE_REPORT=stderr expect_status 7 ./life
    expect_match err 'a pair of probes costs [0-9.]+ [nu]s'
    expect_match err '^ +1000001 .* warm$'
    for name in constructor destructor atexit outer fork; do
        expect_match err "^ +1 .* $name\$"
    done
    for name in longjmp pthread_exit blocked; do
        expect_match err " $name \(1 unfinished\)"
    done
done
TARE_REPORT=profile expect_status 7 ./life
expect_match profile ' warm$'
TARE_REPORT=missing/profile expect_status 7 ./life
expect_match err 'cannot write the profile to .*missing/profile: No such file'
expect_match err ' warm$'

expect_status 7 strace -o calls ./life
expect 'calls in a million warm pairs' 2 \
    "$(sed -n '/^getppid/,/^getppid/p' calls | grep -vc clock_gettime)"

expect_status 7 tare record -o trace -- ./life
expect 'regions' 1000010 "$(column '(?!pthread:).*' calls trace)"
expect 'unfinished regions' 3 "$(column 'longjmp|pthread_exit|blocked' unfinished trace)"
expect 'files' 2 "$(find trace -name '*.tare' | wc -l)"

$CC -DTARE_DISABLE -Wall -Wextra -Werror -pthread -I"$PREFIX/include" -o bare "$SOURCE/tests/regions/life.c"
expect 'symbols with TARE_DISABLE' 0 "$(nm bare | grep -c tare_ || true)"

cat >unload.c <<'END'
#include <dlfcn.h>
#include <pthread.h>
static void *use(void *path) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void))dlsym(library, "work"))();
    return (void *)(long)dlclose(library);
}
int main(void) {
    pthread_t thread;
    for (int i = 0; i < 2; i++) pthread_create(&thread, 0, use, "./plugin.so"), pthread_join(thread, 0);
}
END
printf '#include <tare.h>\nvoid work(void) { TARE_SCOPE("plugin"); }\n' >plugin.c
build "$CC" plugin.so -shared -fPIC plugin.c
$CC -pthread -o unload unload.c
TARE_REPORT=stderr expect_status 0 ./unload
expect_match err '^ +2 .* plugin$'

cat >forked.c <<'END'
#include <pthread.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>
static void *work(void *unused) { TARE_SCOPE("work"); return unused; }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    work(0);
    if (fork() == 0)
        work(0);
    wait(0);
}
END
build "$CC" forked forked.c
TARE_REPORT=stderr expect_status 0 ./forked
expect "calls of a child and then of its parent, one of whose threads had exited" '1 2' \
    "$(awk '$NF == "work" { print $1 }' err | xargs)"
