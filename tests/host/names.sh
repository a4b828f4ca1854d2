#!/bin/bash
# Names of code are looked up after the run, and are never those of other code.
# shellcheck source=tests/support/script.sh
. "${SOURCE:?run this through make}/tests/support/script.sh"
need gcc

make_program() {
    echo "void $1(void) {} int main(void) { $1(); }" | gcc -finstrument-functions -x c - -o program
}

make_program first
tare record -o stored -- ./program
TARE_TRACE=direct LD_PRELOAD=$PREFIX/lib/libtare-functions.so ./program
expect 'before a new build' '1 1' "$(column first calls stored) $(column first calls direct)"
make_program other
expect 'after it' '1' "$(column first calls stored; cat report.err)"
expect 'without tare record' '0 2' "$(column other calls direct) $(column 'program\+0x.*' calls direct)"
expect_match report.err 'program has changed or gone since the run'

echo '#include <signal.h>
int main(void) { raise(SIGKILL); }' | gcc -finstrument-functions -x c - -o killed
expect_status 137 tare record -o killed.trace -- ./killed
rm killed
expect 'a killed program' 1 "$(column main unfinished killed.trace)"

# The second library comes to lie where the first did, and has the same file name.
mkdir a b
for name in a b; do
    echo "static void in_$name(void) {} void work(void) { in_$name(); }" |
        gcc -finstrument-functions -shared -fPIC -x c - -o $name/library.so
done
cat >load.c <<'END'
#include <dlfcn.h>
#include <unistd.h>
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = chdir(argv[i]) ? NULL : dlopen("./library.so", RTLD_NOW);
        if (!library || chdir(".."))
            return 1;
        ((void (*)(void))dlsym(library, "work"))();
        dlclose(library);
    }
}
END
gcc -o load load.c
tare record -o unloaded -- ./load a b a b a
expect 'unloaded libraries' '3 2 5' \
    "$(column in_a calls unloaded) $(column in_b calls unloaded) $(column work calls unloaded)"
